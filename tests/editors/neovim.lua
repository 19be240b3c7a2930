-- Prints the error in the open file, mends it, waits for it to go, and prints where the mended name is declared.
local function play()
  assert(vim.wait(20000, function() return #vim.diagnostic.get(0) > 0 end), "no diagnostic came")
  local problem = vim.diagnostic.get(0)[1]
  io.write(problem.message, "\n")
  vim.api.nvim_buf_set_text(0, problem.lnum, problem.col, problem.end_lnum, problem.end_col, { "Heal" })
  assert(vim.wait(20000, function() return #vim.diagnostic.get(0) == 0 end), "the diagnostic stayed")
  vim.api.nvim_win_set_cursor(0, { problem.lnum + 1, problem.col })
  local answers = vim.lsp.buf_request_sync(0, "textDocument/definition", vim.lsp.util.make_position_params(0, "utf-16"), 20000)
  local place = answers[1].result[1]
  io.write(vim.fs.basename(place.uri), ":", place.range.start.line + 1, "\n")
end

local worked, problem = pcall(play)
if not worked then io.stderr:write(problem, "\n") end
vim.cmd("qall!")
