#!/bin/bash
# After tools/test.sh: checks and packs the VS Code extension, and drives the language server and the debugger with
# real clients. It needs Node.js 20 with npm, and micromamba for a recent Neovim. VS Code itself is not run.
set -euo pipefail
cd "$(dirname "$0")/.."
source tools/packages.sh
install_packages $editor_packages
[[ -x build/neovim/bin/nvim ]] || micromamba create --quiet --yes --prefix "$PWD/build/neovim" --channel conda-forge nvim
PATH=$PATH:$PWD/build/neovim/bin

for folder in tools/vscode tests/editors; do npm --prefix $folder ci --ignore-scripts --no-audit --no-fund; done
npm --prefix tools/vscode run check
npm --prefix tools/vscode run package
cd tests/editors
npx vscode-tmgrammar-test --config ../../tools/vscode/package.json 'grammars/*'
node --test --test-concurrency="$jobs" --test-reporter=spec ./*.test.js
