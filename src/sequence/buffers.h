// Makes the buffers that a script declares, and fills them. A list is laid out as the C struct of its elements.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "sequence/helpers.h"
#include "sequence/literal.h"
#include "sequence/names.h"
#include "sequence/reload.h"
#include "sequence/value_types.h"
#include "support/optional.h"

namespace scriptengine::detail::sequence {

// A constant as a number of that type, if it fits. A literal has the type's full precision.
SCRIPTENGINE_COLD inline Optional<Slot> FitConstant(const Unit& unit, const Node& node, Value number, Scalar to) {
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
    return MakeAs(unit_.syntax.Spelling(buffer), buffer, buffer.length == 0 ? wanted : nullptr);
  }

  // Declares the buffers inside a call that is not compiled.
  SCRIPTENGINE_COLD void MakeAllIn(const Node& call) {
    for (const Node* node = call.FirstChild(); node != call.Next() && !unit_.log.Stopped();) {
      if (node->kind == NodeKind::Buffer) Make(*node);
      node = node->kind == NodeKind::Call ? node->FirstChild() : node->Next();
    }
  }

  // Room for that many characters and a zero, which only the compiled code knows of. Null ends the compile.
  Variable* MakeText(std::size_t length) {
    return unit_.Retained(Variable::NewBuffer(unit_.runtime.heap, length + 1, {Shape::Text, TypeOf<char>()}));
  }

 private:
  struct Element {
    Slot bits;
    const Type* type;
    Value referent;  // What it points into.
    std::size_t offset;
  };

  struct Plan {
    std::string_view name;  // By which a reload knows the buffer; empty if it does not.
    Layout layout = {};
    std::uint64_t size = 0;
    std::size_t initialSize = 0;
    const Node* text = nullptr;
    bool isBare = false;
  };

  SCRIPTENGINE_COLD Meaning MakeAs(std::string_view name, const Node& buffer, const Type* wanted) {
    if (unit_.GivesUpAt(buffer)) return {Meaning::Kind::Broken};
    const std::size_t first = elements_.size();
    Plan plan = {name};
    Variable* variable = Design(buffer, wanted, plan) ? Build(buffer, plan, first) : nullptr;
    elements_.resize(first);
    Meaning meaning = {Meaning::Kind::Broken};
    if (variable) meaning = {Meaning::Kind::Variable, true, {}, 0, variable->AsValue(), plan.layout, plan.isBare};
    if (buffer.length > 0) names_.Declare(buffer, meaning);
    return meaning;
  }

  SCRIPTENGINE_COLD bool Design(const Node& buffer, const Type* wanted, Plan& plan) {
    const Node* part = buffer.FirstChild();
    const Type* type = nullptr;
    if (part->kind == NodeKind::Allocator) {
      if (!ReadAllocator(*part->FirstChild(), type, plan.size)) {
        MakeAllInList(buffer, part->Next());
        return false;
      }
      part = part->Next();
    }
    if (type) plan.layout = {Shape::One, type};
    if (part == buffer.Next()) {
      plan.isBare = !type;
      if (plan.isBare && !unit_.isTrial) plan.layout = BareLayout(plan);
      return true;
    }
    if (part->kind == NodeKind::List && type && type->kind == TypeKind::Object) return DesignValue(*part, *type, plan);
    if (part->kind == NodeKind::List) return DesignList(*part, type ? type : wanted, plan);
    if (type && !IsByte(*type)) {
      unit_.Error(*part, Join("text cannot fill a buffer of ", TypeText(*type)));
      return false;
    }
    std::uint64_t bytes = 1;
    Syntax::Unquote(unit_.syntax.Spelling(*part), [&](char) { ++bytes; });
    plan = {plan.name,
            {Shape::Text, TypeOf<char>()},
            std::max(plan.size, bytes),
            static_cast<std::size_t>(bytes - 1),
            part};
    return true;
  }

  // If the script gives the buffer no type, a value that a reload carries into it keeps the one that it has.
  SCRIPTENGINE_COLD Layout BareLayout(const Plan& plan) const {
    if (const Layout* found = unit_.bareTypes.Find(plan.name)) return *found;
    const CompiledScript::Buffer* earlier = Earlier(plan);
    if (!earlier || !BufferVersion(*unit_.script.code, *earlier).IsChanged()) return {};
    const Layout layout = earlier->variable->layout;
    return layout.IsList() || layout.type->size > plan.size ? Layout() : layout;
  }

  const CompiledScript::Buffer* Earlier(const Plan& plan) const {
    return unit_.script.code && !plan.name.empty() ? unit_.script.code->buffers.Find(plan.name) : nullptr;
  }

  void MakeAllInList(const Node& buffer, const Node* part) {
    if (part != buffer.Next() && part->kind == NodeKind::List) MakeAllIn(*part);
  }

  SCRIPTENGINE_COLD bool ReadAllocator(const Node& word, const Type*& type, std::uint64_t& size) {
    const std::string_view name = unit_.syntax.Spelling(word);
    if ((type = TypeNamed(unit_, name)) != nullptr) {
      size = type->size;
      return true;
    }
    const Value value = word.kind == NodeKind::Number ? word.Number() : names_.Find(name).value;
    const Optional<Slot> bytes = value.IsNumber() ? FitValue(Scalar::U64, value) : std::nullopt;
    if (bytes) {
      size = *bytes;
      return true;
    }
    unit_.Error(word, Join("expected a size in bytes or a type, but found ", Quote(name), NearestType(unit_, name)));
    return false;
  }

  SCRIPTENGINE_COLD bool DesignList(const Node& list, const Type* type, Plan& plan) {
    const std::size_t first = elements_.size();
    std::size_t end = 0;
    std::size_t alignment = 1;
    bool sound = true;
    for (const Node* node = list.FirstChild(); node != list.Next() && !unit_.log.Stopped(); node = node->Next()) {
      Element element = {};
      if (!ReadElement(*node, type, plan, elements_.size() - first, element)) {
        sound = false;
        continue;
      }
      alignment = std::max(alignment, element.type->size);
      element.offset = AlignUp(end, element.type->size);
      end = element.offset + element.type->size;
      elements_.push_back(element);
    }
    plan.size = std::max<std::uint64_t>(plan.size, AlignUp(end, alignment));
    plan.initialSize = end;
    plan.layout = type ? Layout{plan.size == type->size ? Shape::One : Shape::Array, type} : LayoutOfElements(first);
    return sound && !unit_.log.Stopped();
  }

  SCRIPTENGINE_COLD bool DesignValue(const Node& list, const Type& type, Plan& plan) {
    const NamedType* named = ValueTypeOf(unit_, type);
    if (!named) {
      if (list.ChildCount() == 0) return true;
      unit_.Error(list, "the host has registered no fields for this type");
      return false;
    }
    const Type whole = TypeOfList(list, *named);
    plan.layout = {whole.kind == TypeKind::Array ? Shape::Array : Shape::One, &type};
    plan.size = plan.initialSize = whole.size;
    std::size_t index = 0;
    return ForEachElement(unit_, list, whole, 0, [&](const Node& node, const Type& field, std::size_t offset) {
      if (field.kind == TypeKind::Array || field.kind == TypeKind::Object) return ReadText(node, field, offset);
      Element element = {};
      if (!ReadElement(node, &field, plan, index++, element)) return false;
      element.offset = offset;
      elements_.push_back(element);
      return true;
    });
  }

  // For a field that is no number or pointer.
  SCRIPTENGINE_COLD bool ReadText(const Node& node, const Type& field, std::size_t offset) {
    const bool isText = node.kind == NodeKind::Buffer && node.length == 0 && node.FirstChild()->kind == NodeKind::Text;
    if (!isText || LayoutOf(field).shape != Shape::Text) {
      unit_.Error(node, Join("a field of type ", TypeText(field), " is filled by a list of its own"));
      return false;
    }
    std::size_t length = 0;
    Syntax::Unquote(unit_.syntax.Spelling(*node.FirstChild()), [&](char character) {
      elements_.push_back({ToSlot(character), field.element, {}, offset + length++});
    });
    if (length < field.size) return true;
    unit_.Error(node, NoRoomText("the text", length + 1, field.size));
    return false;
  }

  // A name in a list. One with fields stands for that part of a variable.
  SCRIPTENGINE_COLD Meaning MeaningOf(const Node& node) {
    const std::string_view name = unit_.syntax.Spelling(node);
    const bool isUnknown = names_.Use(name).kind == Meaning::Kind::Unknown;
    const std::string_view root = isUnknown ? names_.VariableBeforeDot(name) : "";
    Meaning meaning = names_.Use(root.empty() ? name : root);
    std::string_view path = root.empty() ? "" : name.substr(root.size());
    const bool followsPointer = !path.empty() && meaning.layout.HoldsOne(TypeKind::Pointer);
    if (meaning.kind == Meaning::Kind::Parameter || followsPointer) {
      unit_.Error(node, Join(Quote(name), " has no address when the script compiles, so this list cannot hold it"));
      return {Meaning::Kind::Broken};
    }
    if (!path.empty() && meaning.kind == Meaning::Kind::Variable) ListPointee(unit_.runtime, meaning.value);
    while (!path.empty() && meaning.kind == Meaning::Kind::Variable) {
      const NamedField* field = TakeField(unit_, node, *meaning.layout.type, path);
      Variable* view =
          field ? NewView(unit_, AsVariable(meaning.value), field->offset, field->type->size, LayoutOf(*field->type))
                : nullptr;
      meaning = view ? Meaning{Meaning::Kind::Variable, false, {}, 0, view->AsValue(), view->layout}
                     : Meaning{Meaning::Kind::Broken};
    }
    return meaning;
  }

  SCRIPTENGINE_COLD Layout LayoutOfElements(std::size_t first) {
    const auto begin = elements_.begin() + static_cast<std::ptrdiff_t>(first);
    if (begin == elements_.end()) return {};
    const auto all = [&](const auto& holds) { return std::all_of(begin, elements_.end(), holds); };
    const auto isInt = [](const Element& element) { return element.type->scalar == Scalar::I32; };
    const auto fitsUint = [&](const Element& element) {
      return element.type == NumberType(Scalar::U32) || (isInt(element) && FromSlot<std::int32_t>(element.bits) >= 0);
    };
    // The small numbers of a list of uint need not differ from the large ones.
    if (all(fitsUint) && !all(isInt))
      return {elements_.size() - first == 1 ? Shape::One : Shape::List, NumberType(Scalar::U32)};
    if (!all([&](const Element& element) { return element.type == begin->type; })) return {Shape::Mixed, begin->type};
    const bool isOneNumber = elements_.size() - first == 1 && begin->type->kind == TypeKind::Number;
    return {isOneNumber ? Shape::One : Shape::List, begin->type};
  }

  // A number in a list that names no type takes four bytes.
  Scalar ScalarOfElement(const Node& node, const Value& number) const {
    if (number.tag == Tag::Real) return Scalar::F32;
    const bool isInt =
        (node.kind == NodeKind::Number ? FitConstant(unit_, node, number, Scalar::I32) : FitValue(Scalar::I32, number))
            .has_value();
    return !isInt && FitValue(Scalar::U32, number) ? Scalar::U32 : Scalar::I32;
  }

  SCRIPTENGINE_COLD Meaning MakeElement(const Node& buffer, const Plan& list, std::size_t index) {
    if (buffer.length > 0 || list.name.empty() || unit_.isTrial) return Make(buffer);
    return MakeAs(unit_.Lasting(Join(list.name, "[", index, "]")), buffer, nullptr);
  }

  SCRIPTENGINE_COLD bool ReadElement(const Node& node, const Type* type, const Plan& list, std::size_t index,
                                     Element& element) {
    if (node.kind == NodeKind::Call) {
      MakeAllIn(node);
      unit_.Error(node, "a list is made when the script compiles, so it cannot hold a call");
      return false;
    }
    const Meaning meaning = node.kind == NodeKind::Buffer ? MakeElement(node, list, index)
                            : node.kind == NodeKind::Name ? MeaningOf(node)
                                                          : Meaning{Meaning::Kind::Value, false, {}, 0, node.Number()};
    if (meaning.kind == Meaning::Kind::Broken) return false;
    if (meaning.kind == Meaning::Kind::Unknown) names_.ReportUnknown(node);
    const Value value = meaning.kind == Meaning::Kind::Unknown ? Value::Integer(0) : meaning.value;
    const bool wantsPointer = type && type->kind == TypeKind::Pointer;
    if (IsNumeric(value) && !(wantsPointer && value.tag == Tag::Integer && value.bits == 0)) {
      if (wantsPointer) {
        unit_.Error(node, "a list of pointers can hold no number but 0");
        return false;
      }
      if (type && AreOtherEnums(unit_.runtime, *type, *meaning.layout.type)) {
        unit_.Error(node, OtherEnumText(unit_.runtime, *type, *meaning.layout.type));
        return false;
      }
      element.type = type ? type : NumberType(ScalarOfElement(node, value));
      const Optional<Slot> bits = FitConstant(unit_, node, value, element.type->scalar);
      if (!bits)
        unit_.Error(node, Join(MisfitText(value, element.type->scalar),
                               type ? "" : "; give the list a type, such as [int64] or [double]"));
      element.bits = bits.value_or(0);
      return bits.has_value();
    }
    const TypedFunction* function = AsTypedFunction(value);
    const Optional<HostLocation> place =
        meaning.kind == Meaning::Kind::Script ? std::nullopt : HostLocationOf(unit_.runtime, value);
    if (!IsNumeric(value) && !place && !(function && function->IsPlainCode())) {
      unit_.Error(node, Join(Quote(unit_.syntax.Spelling(node)), " has no address to put in a list"));
      return false;
    }
    if (type && !wantsPointer) {
      unit_.Error(node, Join("a list of ", TypeText(*type), " cannot hold an address"));
      return false;
    }
    element = {function ? ToSlot(function->address) : place ? ToSlot(place->address) : 0, TypeOf<void*>(), value, 0};
    return true;
  }

  SCRIPTENGINE_COLD Variable* Build(const Node& buffer, const Plan& plan, std::size_t first) {
    Heap& heap = unit_.runtime.heap;
    const Limits& limits = unit_.runtime.options.limits;
    if (plan.size > limits.bufferBytes) {
      unit_.log.Error(buffer.position, BufferTooLarge(plan.size, limits));
      return nullptr;
    }
    const auto size = static_cast<std::size_t>(plan.size);
    Vector<ListField> fields(heap.GetMemory());
    for (std::size_t index = first; plan.layout.shape == Shape::Mixed && index < elements_.size(); ++index) {
      fields.push_back({elements_[index].offset, elements_[index].type});
    }
    Variable* variable = unit_.Retained(unit_.isTrial ? heap.New<Variable>(heap.GetMemory()) : Reuse(plan, fields));
    if (!variable) return nullptr;
    variable->size = size;
    if (unit_.isTrial) variable->alignment = Variable::AlignmentFor(heap, size, plan.layout);
    variable->fields = std::move(fields);
    if (!unit_.isTrial) Initialise(*variable, buffer, plan, first);
    return variable;
  }

  // The buffer from before a reload if its form is unchanged, or else a new one.
  Variable* Reuse(const Plan& plan, const Vector<ListField>& fields) const {
    const auto same = [](ListField left, ListField right) { return SameType(*left.type, *right.type); };
    const CompiledScript::Buffer* earlier = Earlier(plan);
    Variable* old = earlier ? earlier->variable : nullptr;
    const bool unchanged = old && old->size == plan.size && old->layout == plan.layout &&
                           old->alignment >= Variable::AlignmentFor(unit_.runtime.heap, old->size, plan.layout) &&
                           std::equal(fields.begin(), fields.end(), old->fields.begin(), old->fields.end(), same);
    return unchanged ? old : Variable::NewBuffer(unit_.runtime.heap, static_cast<std::size_t>(plan.size), plan.layout);
  }

  // A buffer from before a reload is left alone until the reload is certain. See Inheritance.
  SCRIPTENGINE_COLD void Initialise(Variable& variable, const Node& buffer, const Plan& plan, std::size_t first) {
    for (std::size_t index = first; index < elements_.size(); ++index) {
      if (!elements_[index].referent.IsObject()) continue;
      ListPointee(unit_.runtime, elements_[index].referent);
      variable.holdsAddresses = true;
    }
    if (const CompiledScript::Buffer* earlier = Earlier(plan); !earlier || earlier->variable != &variable) {
      Fill(variable.bytes, plan, first);
    }
    if (plan.name.empty()) return;
    Vector<char>& initial = unit_.code.initialBytes;
    const std::size_t start = initial.size();
    initial.resize(start + plan.initialSize);
    Fill(initial.data() + start, plan, first);
    unit_.code.buffers.Insert(plan.name, {&variable, buffer.position, start, plan.initialSize});
  }

  void Fill(char* bytes, const Plan& plan, std::size_t first) const {
    char* next = bytes;
    if (plan.text) Syntax::Unquote(unit_.syntax.Spelling(*plan.text), [&](char character) { *next++ = character; });
    for (std::size_t index = first; index < elements_.size(); ++index) {
      StoreScalar(elements_[index].type->scalar, bytes + elements_[index].offset, elements_[index].bits);
    }
  }

  Unit& unit_;
  Names& names_;
  Vector<Element> elements_;  // Of the lists that are being read, the innermost last.
};

}  // namespace scriptengine::detail::sequence
