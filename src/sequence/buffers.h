// Makes the buffers that a script declares, and fills them. A list is laid out as the C struct of its elements.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>

#include "binding/type_words.h"
#include "sequence/helpers.h"
#include "sequence/literal.h"
#include "sequence/names.h"

namespace scriptengine::detail::sequence {

// A constant as a number of that type, if it fits. A literal has the type's full precision.
inline std::optional<Slot> FitConstant(const Unit& unit, const Node& node, Value number, Scalar to) {
  if (to == Scalar::F32 && node.kind == NodeKind::Number && number.tag == Tag::Real && MayRoundTwice(number.real)) {
    const Literal direct = ReadAnyLiteral(unit.syntax.Spelling(node), true);
    if (direct.form == Literal::Form::Plain) number = direct.value;
  }
  return node.kind == NodeKind::Number ? FitLiteral(to, number, unit.syntax.Spelling(node)) : FitNumber(to, number);
}

class Buffers {
 public:
  Buffers(Unit& unit, Names& names) : unit_(unit), names_(names), elements_(unit.runtime.heap.GetMemory()) {}

  // A list without a name or type of its own is made of `wanted`, if that is given. Broken after an error.
  Meaning Make(const Node& buffer, const Type* wanted = nullptr) {
    if (unit_.IsTooDeep(buffer)) return {Meaning::Kind::Broken};
    const std::size_t first = elements_.size();
    Plan plan;
    const bool planned = Design(buffer, buffer.length == 0 ? wanted : nullptr, plan);
    Variable* variable = planned ? Build(buffer, plan, first) : nullptr;
    elements_.resize(first);
    Meaning meaning = {Meaning::Kind::Broken};
    if (variable) meaning = {Meaning::Kind::Variable, true, {}, 0, variable->AsValue(), plan.layout, plan.isBare};
    if (buffer.length > 0 && names_.Declare(buffer, meaning) && variable && !unit_.isTrial) {
      WarnIfMeantAsAssignment(buffer);
      unit_.code.buffers.Insert(unit_.syntax.Spelling(buffer),
                                {variable, plan.text ? unit_.syntax.Spelling(*plan.text) : ""});
    }
    return meaning;
  }

  // Declares the buffers inside a call that is not compiled.
  void MakeAllIn(const Node& call) {
    for (const Node* node = call.FirstChild(); node != call.Next();) {
      if (node->kind == NodeKind::Buffer) Make(*node);
      node = node->kind == NodeKind::Call ? node->FirstChild() : node->Next();
    }
  }

  // A private copy of constant text, for a function that takes a char*.
  Variable* CopyOf(std::string_view text) {
    Variable* copy =
        unit_.Kept(Variable::NewBuffer(unit_.runtime.heap, text.size() + 1, {Shape::Text, TypeOf<char>()}));
    if (copy) std::copy(text.begin(), text.end(), copy->bytes);
    return copy;
  }

 private:
  struct Element {
    Slot bits;
    const Type* type;
    Object* referent;
    std::size_t offset;
  };

  struct Plan {
    Layout layout;
    std::uint64_t size = 0;
    const Node* text = nullptr;
    bool isBare = false;
  };

  bool Design(const Node& buffer, const Type* wanted, Plan& plan) {
    const Node* part = buffer.FirstChild();
    const Type* type = nullptr;
    if (part->kind == NodeKind::Allocator) {
      if (!ReadAllocator(*part->FirstChild(), type, plan.size)) return MakeAllInList(buffer, part->Next()), false;
      part = part->Next();
    }
    if (type) plan.layout = {Shape::One, type};
    if (part == buffer.Next()) {
      plan.isBare = !type;
      const Layout* found = plan.isBare ? unit_.bareTypes.Find(unit_.syntax.Spelling(buffer)) : nullptr;
      if (found) plan.layout = *found;
      return true;
    }
    if (part->kind == NodeKind::List) return DesignList(*part, type ? type : wanted, plan);
    if (type && !IsByte(*type))
      return unit_.Error(*part, Join("text cannot fill a buffer of ", TypeText(*type))), false;
    std::uint64_t bytes = 1;
    Syntax::Unquote(unit_.syntax.Spelling(*part), [&](char) { ++bytes; });
    plan = {{Shape::Text, TypeOf<char>()}, std::max(plan.size, bytes), part};
    return true;
  }

  void MakeAllInList(const Node& buffer, const Node* part) {
    if (part != buffer.Next() && part->kind == NodeKind::List) MakeAllIn(*part);
  }

  bool ReadAllocator(const Node& word, const Type*& type, std::uint64_t& size) {
    const std::string_view name = unit_.syntax.Spelling(word);
    if ((type = TypeOfWord(name)) != nullptr) return size = type->size, true;
    const Value value = word.kind == NodeKind::Number ? word.Number() : names_.Find(name).value;
    const std::optional<Slot> bytes = value.IsNumber() ? FitNumber(Scalar::U64, value) : std::nullopt;
    if (bytes) return size = *bytes, true;
    NearestName nearest(name);
    for (const TypeWord& known : kTypeWords) nearest.Consider(known.word);
    unit_.Error(word, Join("expected a size in bytes or a type, but found ", Quote(name), nearest.Suggestion()));
    return false;
  }

  bool DesignList(const Node& list, const Type* type, Plan& plan) {
    const std::size_t first = elements_.size();
    std::size_t end = 0;
    std::size_t alignment = 1;
    bool sound = true;
    for (const Node* node = list.FirstChild(); node != list.Next() && !unit_.log.Stopped(); node = node->Next()) {
      Element element = {};
      if (!ReadElement(*node, type, element)) {
        sound = false;
        continue;
      }
      alignment = std::max(alignment, element.type->size);
      element.offset = AlignUp(end, element.type->size);
      end = element.offset + element.type->size;
      elements_.push_back(element);
    }
    plan.size = std::max<std::uint64_t>(plan.size, AlignUp(end, alignment));
    const auto begin = elements_.begin() + static_cast<std::ptrdiff_t>(first);
    if (type) {
      plan.layout = {plan.size == type->size ? Shape::One : Shape::Array, type};
    } else if (begin != elements_.end() && begin->type->kind == TypeKind::Number &&
               std::all_of(begin, elements_.end(), [&](const Element& other) { return other.type == begin->type; })) {
      plan.layout = {list.ChildCount() == 1 ? Shape::One : Shape::Raw, begin->type};
    }
    return sound && !unit_.log.Stopped();
  }

  bool ReadElement(const Node& node, const Type* type, Element& element) {
    if (node.kind == NodeKind::Call) {
      MakeAllIn(node);
      return unit_.Error(node, "a list is made when the script compiles, so it cannot hold a call"), false;
    }
    const Meaning meaning = node.kind == NodeKind::Buffer ? Make(node)
                            : node.kind == NodeKind::Name ? names_.Find(unit_.syntax.Spelling(node))
                                                          : Meaning{Meaning::Kind::Value, false, {}, 0, node.Number()};
    if (meaning.kind == Meaning::Kind::Broken) return false;
    if (meaning.kind == Meaning::Kind::Unknown) names_.ReportUnknown(node);
    const Value value = meaning.kind == Meaning::Kind::Unknown ? Value::Integer(0) : meaning.value;
    const bool wantsPointer = type && type->kind == TypeKind::Pointer;
    if (IsNumeric(value) && !(wantsPointer && value.tag == Tag::Integer && value.bits == 0)) {
      if (wantsPointer) return unit_.Error(node, "a list of pointers can hold no number but 0"), false;
      element.type = type ? type : NumberType(value.tag == Tag::Real ? Scalar::F32 : Scalar::I32);
      const std::optional<Slot> bits = FitConstant(unit_, node, value, element.type->scalar);
      if (!bits)
        unit_.Error(node, Join(MisfitText(value, element.type->scalar),
                               type ? "" : "; give the list a type, such as [int64] or [double]"));
      return element.bits = bits.value_or(0), bits.has_value();
    }
    const TypedFunction* function = AsTypedFunction(value);
    const std::optional<Place> place =
        meaning.kind == Meaning::Kind::Script ? std::nullopt : PlaceOf(unit_.runtime, value);
    if (!IsNumeric(value) && !place && !(function && function->IsPlainCode())) {
      return unit_.Error(node, Join(Quote(unit_.syntax.Spelling(node)), " has no address to put in a list")), false;
    }
    if (type && !wantsPointer)
      return unit_.Error(node, Join("a list of ", TypeText(*type), " cannot hold an address")), false;
    element = {function ? ToSlot(function->address)
               : place  ? ToSlot(place->address)
                        : 0,
               TypeOf<void*>(), value.IsObject() ? value.object : nullptr, 0};
    return true;
  }

  Variable* Build(const Node& buffer, const Plan& plan, std::size_t first) {
    Heap& heap = unit_.runtime.heap;
    const Limits& limits = unit_.runtime.options.limits;
    if (plan.size > limits.bufferBytes)
      return unit_.log.Error(buffer.position, BufferTooLarge(plan.size, limits)), nullptr;
    const auto size = static_cast<std::size_t>(plan.size);
    if (unit_.isTrial) {
      Variable* outline = unit_.Kept(heap.New<Variable>(heap.GetMemory()));
      if (outline) outline->size = size;
      return outline;
    }
    if (Variable* earlier = FromEarlierVersion(buffer, plan)) return unit_.Kept(earlier);
    Variable* variable = unit_.Kept(Variable::NewBuffer(heap, size, plan.layout));
    if (!variable) return nullptr;
    char* next = variable->bytes;
    if (plan.text) Syntax::Unquote(unit_.syntax.Spelling(*plan.text), [&](char character) { *next++ = character; });
    for (std::size_t index = first; index < elements_.size(); ++index) {
      const Element& element = elements_[index];
      StoreScalar(element.type->scalar, variable->bytes + element.offset, element.bits);
      if (element.referent) variable->referents.push_back(element.referent);
    }
    return variable;
  }

  // A reload keeps a buffer whose name, type and size are unchanged. Text that was never written to has nothing to
  // lose, so an edit of it takes effect whatever its length.
  Variable* FromEarlierVersion(const Node& buffer, const Plan& plan) const {
    const CompiledScript* earlier = unit_.script.code;
    const CompiledScript::Buffer* found = earlier ? earlier->buffers.Find(unit_.syntax.Spelling(buffer)) : nullptr;
    if (!found || found->variable->size != plan.size || !(found->variable->layout == plan.layout)) return nullptr;
    if (!plan.text || unit_.syntax.Spelling(*plan.text) == found->text) return found->variable;
    std::string initial;
    Syntax::Unquote(found->text, [&](char character) { initial += character; });
    return found->variable->Characters(plan.layout) == initial ? nullptr : found->variable;
  }

  void WarnIfMeantAsAssignment(const Node& buffer) {
    const std::string_view name = unit_.syntax.Spelling(buffer);
    const Variable* hidden = AsVariable(unit_.runtime.heap.RawGet(unit_.code.environment, name));
    const bool isOwn = hidden && hidden->owned && unit_.script.code && unit_.script.code->buffers.Find(name);
    if (name.back() == '=') {
      unit_.Warning(buffer,
                    Join("this declares a buffer named ", Quote(name), "; to assign, write Set_p(variable, value)"));
    } else if (hidden && !isOwn) {
      unit_.Warning(buffer, Join("this declares a new buffer that hides the registered variable ", Quote(name),
                                 "; to assign to the variable, write Set_p(", name, ", value)"));
    }
  }

  Unit& unit_;
  Names& names_;
  Vector<Element> elements_;  // Of the lists that are being read, the innermost last.
};

}  // namespace scriptengine::detail::sequence
