// The operations of Stack that move, test, read and push values.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdarg>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "support/config.h"
#include "support/optional.h"
#include "support/text.h"
#include "values/numbers.h"
#include "values/stack.h"
#include "values/stack_operation.h"

namespace scriptengine {
namespace detail {

inline Value ReadValue(const Stack& stack, const char* operation, int index) {
  return StackOperation(stack, operation).Read(index).value_or(Value());
}

// The string at an index, or null. A number becomes one in its slot.
inline String* ReadString(Thread& thread, const char* operation, int index) {
  const Value value = ReadValue(thread, operation, index);
  if (!value.IsNumber()) return value.tag == Tag::String ? AsString(value) : nullptr;
  Heap& heap = *thread.heap;
  String* text = heap.Intern(NumberText(value).View());
  if (text) {
    *StackAccess::SlotOf(thread, index) = Value::Of(Tag::String, text);
    if (index < kGlobalsIndex) heap.Touch(thread.closure);
    StepKeeping(thread, Value::Of(Tag::String, text));
  } else {
    heap.calls.RecordExhausted();
    heap.calls.Settle();
  }
  return text;
}

inline void ReplacePseudoTable(Thread& thread, const StackOperation& operation, int index, const Value& value) {
  if (value.tag != Tag::Table) return operation.RefuseType("a table", value);
  if (index == kGlobalsIndex) {
    thread.globals = AsTable(value);
  } else if (index == kRegistryIndex) {
    thread.heap->registry = AsTable(value);
  } else if (thread.closure) {
    thread.closure->environment = AsTable(value);
    thread.heap->Touch(thread.closure);
  } else {
    operation.Refuse("no C function is running, so there is no environment to replace");
  }
}

// Empty, with an error pending, if the format has an unknown conversion.
inline Optional<std::string> FormatText(const StackOperation& operation, const char* format, std::va_list arguments) {
  std::string text;
  for (const char* at = format; *at; ++at) {
    if (*at != '%') {
      text += *at;
      continue;
    }
    switch (*++at) {
      case '%': text += '%'; break;
      case 'c': text += static_cast<char>(va_arg(arguments, int)); break;
      case 'd': text += NumberText(Value::Integer(va_arg(arguments, int))).View(); break;
      case 'f': text += NumberText(Value::Real(va_arg(arguments, double))).View(); break;
      case 's': {
        const char* piece = va_arg(arguments, const char*);
        text += piece ? piece : "(null)";
        break;
      }
      case 'p': {
        char digits[2 * sizeof(void*)];
        const auto address = reinterpret_cast<std::uintptr_t>(va_arg(arguments, void*));
        text.append("0x").append(digits, std::to_chars(digits, digits + sizeof digits, address, 16).ptr);
        break;
      }
      default:
        operation.Refuse(Join(Quote({at - 1, *at ? 2U : 1U}), " is not one of %s, %d, %f, %p, %c and %%"));
        return std::nullopt;
    }
  }
  return text;
}

}  // namespace detail

SCRIPTENGINE_API void Stack::SetTop(int index) {
  const int count = GetTop();
  if (index > count) {
    heap->PushNils(detail::StackAccess::ThreadOf(*this), static_cast<std::size_t>(index - count));
  } else if (index >= -count - 1) {
    top = index >= 0 ? frame + index : top + (index + 1);
  } else {
    detail::StackOperation(*this, "SetTop").RefuseIndex(index);
    top = frame;
  }
  heap->calls.Settle();
}

SCRIPTENGINE_COLD SCRIPTENGINE_API detail::Value* Stack::RefusePop(int count) {
  detail::StackOperation(*this, "Pop").Has(count);
  detail::DropValues(detail::StackAccess::ThreadOf(*this), count);
  heap->calls.Settle();
  return top;
}

SCRIPTENGINE_COLD SCRIPTENGINE_API void Stack::PushSlowly(std::uint64_t bits, detail::Tag tag) {
  detail::Value value;
  value.bits = bits;
  value.tag = tag;
  detail::StackAccess::Push(*this, value);
}

SCRIPTENGINE_API void Stack::PushValueSlowly(int index) {
  detail::StackAccess::Push(*this, detail::StackOperation(*this, "PushValue").Find(index).value_or(detail::Value()));
}

SCRIPTENGINE_API void Stack::Remove(int index) {
  if (detail::Value* slot = detail::StackOperation(*this, "Remove").Slot(index)) top = std::copy(slot + 1, top, slot);
  heap->calls.Settle();
}

SCRIPTENGINE_API void Stack::Insert(int index) {
  if (detail::Value* slot = detail::StackOperation(*this, "Insert").Slot(index)) {
    const detail::Value moved = top[-1];
    std::copy_backward(slot, top - 1, top);
    *slot = moved;
  }
  heap->calls.Settle();
}

SCRIPTENGINE_API void Stack::Replace(int index) {
  const detail::StackOperation operation(*this, "Replace");
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  if (operation.Has(1)) {
    detail::Value* place = detail::StackAccess::SlotOf(*this, index);
    if (index > kRegistryIndex || !heap->calls.Failing()) {
      if (place) {
        detail::CopyValue(*place, top[-1]);
        if (index < kGlobalsIndex) heap->Touch(thread.closure);
      } else if (detail::StackAccess::PseudoTable(*this, index)) {
        detail::ReplacePseudoTable(thread, operation, index, top[-1]);
      } else {
        operation.RefuseIndex(index);
      }
    }
    --top;
  }
  heap->calls.Settle();
}

SCRIPTENGINE_API bool Stack::CheckStack(int count) {
  if (count <= 0) return true;
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  if (!heap->Reserve(thread, static_cast<std::size_t>(count))) return false;
  thread.promised = std::max(thread.promised, static_cast<std::uint32_t>(top - base + count));
  return true;
}

SCRIPTENGINE_API void Stack::XMove(Stack& to, int count) {
  const detail::StackOperation operation(*this, "XMove");
  const bool enough = operation.Has(count);
  if (to.heap != heap) operation.Refuse("the two stacks belong to different engines");
  if (&to != this) {
    const std::ptrdiff_t before = to.GetTop();
    to.heap->PushNils(detail::StackAccess::ThreadOf(to), static_cast<std::size_t>(std::max(count, 0)));
    if (enough && to.heap == heap && to.GetTop() - before == count) std::copy(top - count, top, to.top - count);
    detail::DropValues(detail::StackAccess::ThreadOf(*this), count);
    to.heap->calls.Settle();
  }
  heap->calls.Settle();
}

SCRIPTENGINE_API ValueType Stack::TypeOf(int index) const {
  const auto value = detail::StackOperation(*this, "TypeOf").Read(index);
  return value ? detail::TypeOfValue(*value) : ValueType::Absent;
}

SCRIPTENGINE_API std::string_view Stack::TypeName(ValueType type) {
  static constexpr std::array<const char*, 9> kNames = {"nil",   "boolean",  "userdata", "number", "string",
                                                        "table", "function", "userdata", "thread"};
  const auto at = static_cast<std::size_t>(type);
  return at < kNames.size() ? kNames[at] : "no value";
}

SCRIPTENGINE_API bool Stack::IsNumber(int index) const {
  return detail::CoerceToNumber(detail::ReadValue(*this, "IsNumber", index)).has_value();
}

SCRIPTENGINE_API bool Stack::IsString(int index) const {
  return detail::IsTextOrNumber(detail::ReadValue(*this, "IsString", index));
}

SCRIPTENGINE_API bool Stack::IsCFunction(int index) const {
  const detail::Value value = detail::ReadValue(*this, "IsCFunction", index);
  return value.tag == detail::Tag::Function && (detail::AsClosure(value) || detail::AsNative(value)->IsCFunction());
}

SCRIPTENGINE_API bool Stack::IsUserdata(int index) const {
  const detail::Tag tag = detail::ReadValue(*this, "IsUserdata", index).tag;
  return tag == detail::Tag::Userdata || tag == detail::Tag::LightUserdata;
}

SCRIPTENGINE_API double Stack::ConvertToNumber(int index) const {
  const auto number = detail::CoerceToNumber(detail::ReadValue(*this, "ToNumber", index));
  return number ? detail::RealOf(*number) : 0;
}

SCRIPTENGINE_API std::int64_t Stack::ConvertToInteger(int index) const {
  const auto number = detail::CoerceToNumber(detail::ReadValue(*this, "ToInteger", index));
  if (number && !detail::HasIntegerPart(*number)) {
    detail::StackOperation(*this, "ToInteger").RefuseNumber(*number);
    heap->calls.Settle();
  }
  return number ? detail::IntegerOf(*number) : 0;
}

SCRIPTENGINE_API bool Stack::ToBoolean(int index) const {
  return detail::IsTruthy(detail::ReadValue(*this, "ToBoolean", index));
}

SCRIPTENGINE_API std::optional<std::string_view> Stack::ToString(int index) {
  const detail::String* text = detail::ReadString(detail::StackAccess::ThreadOf(*this), "ToString", index);
  if (!text) return std::nullopt;
  return text->View();
}

SCRIPTENGINE_API std::size_t Stack::ObjLen(int index) {
  const detail::Value value = detail::ReadValue(*this, "ObjLen", index);
  if (value.tag == detail::Tag::Table) return static_cast<std::size_t>(detail::AsTable(value)->Length());
  if (detail::IsTextOrNumber(value)) return ToString(index).value_or("").size();
  const detail::Userdata* block = detail::AsUserdata(value);
  return block ? block->Size() : 0;
}

SCRIPTENGINE_API CFunction Stack::ToCFunction(int index) const {
  const detail::CClosure* closure = detail::AsClosure(detail::ReadValue(*this, "ToCFunction", index));
  return closure ? closure->function : nullptr;
}

SCRIPTENGINE_API void* Stack::ToUserdata(int index) const {
  const detail::Value value = detail::ReadValue(*this, "ToUserdata", index);
  if (value.tag != detail::Tag::Userdata) return value.tag == detail::Tag::LightUserdata ? value.pointer : nullptr;
  return detail::AddressOfUserdata(value);
}

SCRIPTENGINE_API Stack* Stack::ToThread(int index) const {
  const detail::Value value = detail::ReadValue(*this, "ToThread", index);
  return value.tag == detail::Tag::Thread ? static_cast<detail::Thread*>(value.object) : nullptr;
}

SCRIPTENGINE_API const void* Stack::ToPointer(int index) const {
  const detail::Value value = detail::ReadValue(*this, "ToPointer", index);
  if (value.tag == detail::Tag::LightUserdata) return value.pointer;
  if (detail::AsUserdata(value)) return ToUserdata(index);
  return value.tag > detail::Tag::String ? value.object : nullptr;
}

SCRIPTENGINE_API void Stack::PushString(std::string_view text) {
  detail::PushNewObject(detail::StackAccess::ThreadOf(*this), detail::Tag::String, heap->Intern(text));
}

SCRIPTENGINE_API std::string_view Stack::PushFString(const char* format, ...) {
  std::va_list arguments;
  va_start(arguments, format);
  const std::string_view text = PushVFString(format, arguments);
  va_end(arguments);
  return text;
}

SCRIPTENGINE_API std::string_view Stack::PushVFString(const char* format, std::va_list arguments) {
  detail::Optional<std::string> text;
  const auto make = [&] { text = detail::FormatText({*this, "PushFString"}, format, arguments); };
  if (format && !detail::WithinSystemMemory(make)) heap->calls.RecordExhausted();
  if (!text) {
    detail::StackAccess::Push(*this, detail::Value());
    return {};
  }
  detail::String* string = heap->Intern(*text);
  const bool pushed = detail::PushNewObject(detail::StackAccess::ThreadOf(*this), detail::Tag::String, string);
  return pushed ? string->View() : std::string_view();
}

SCRIPTENGINE_API void Stack::PushCClosure(CFunction function, int upvalues) {
  const detail::StackOperation operation(*this, "PushCClosure");
  detail::Thread& thread = detail::StackAccess::ThreadOf(*this);
  if (!function) operation.Refuse("the function is null");
  detail::CClosure* closure = nullptr;
  if (function && operation.Has(upvalues)) closure = heap->NewClosure(function, static_cast<std::uint32_t>(upvalues));
  if (closure) {
    closure->environment = detail::StackAccess::EnvironmentOf(thread);
    std::copy(top - upvalues, top, closure->Upvalues());
  }
  detail::DropValues(thread, upvalues);
  detail::PushNewObject(thread, detail::Tag::Function, closure);
}

SCRIPTENGINE_API bool Stack::PushThread() {
  detail::StackAccess::Push(*this, detail::Value::Of(detail::Tag::Thread, &detail::StackAccess::ThreadOf(*this)));
  return this == &heap->MainStack();
}

}  // namespace scriptengine
