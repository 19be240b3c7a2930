// Registers the types of world.h, and runs scripts against them.
#include "daedalus/host_types/world.h"

#include <utility>

namespace world {

void RegisterTypes(scriptengine::Engine& engine) {
  CHECK(engine.RegisterType<Boss>("Boss").Field("rage", &Boss::rage));
  engine.RegisterBase<Boss, Entity>();
  engine.RegisterBase<Boss, Tagged>();
  CHECK(engine.RegisterType<Entity>("Entity")
            .Field("position", &Entity::position)
            .Field("mood", &Entity::mood)
            .Field("name", &Entity::name)
            .Field("id", &Entity::id)
            .Field("marks", &Entity::marks)
            .Field("title", &Entity::title)
            .Field("bag", &Entity::bag)
            .Field("target", &Entity::target)
            .Field("pet", &Entity::pet)
            .Field("path", &Entity::path)
            .Field("onHit", &Entity::onHit)
            .Property("health", &Entity::Health, &Entity::SetHealth)
            .Property("kind", &Entity::Kind)
            .Property(
                "place", [](const Entity& who) { return who.position; },
                [](Entity& who, const Vec3& to) { who.position = to; })
            .Method("Hurt", &Entity::Hurt)
            .Method("Hurt",
                    [](Entity& who, int points, const std::string& why) {
                      who.Hurt(points);
                      who.name = why;
                    })
            .Method("Health", &Entity::Health));
  CHECK(engine.RegisterType<Tagged>("Tagged").Field("tag", &Tagged::tag));
  CHECK(engine.RegisterType<Bag>("Bag").Field("coins", &Bag::coins));
  CHECK(engine.RegisterEnum<Mood>("Mood", {{"Calm", Mood::Calm}, {"Angry", Mood::Angry}}));
  CHECK(engine.RegisterValue<Vec3>("Vec3")
            .Field("x", &Vec3::x)
            .Field("y", &Vec3::y)
            .Field("z", &Vec3::z)
            .Operator("+", &Vec3::operator+)
            .Operator("*",
                      [](Vec3 v, float k) {
                        return Vec3{v.x * k, v.y * k, v.z * k};
                      })
            .Operator("*",
                      [](float k, const Vec3& v) {
                        return Vec3{v.x * k, v.y * k, v.z * k};
                      })
            .Operator("*", [](Vec3 a, Vec3 b) { return a.x * b.x + a.y * b.y + a.z * b.z; })
            .Operator("-",
                      [](Vec3 v) {
                        return Vec3{-v.x, -v.y, -v.z};
                      })
            .Operator("<", [](const Vec3& a, const Vec3& b) { return a.Length() < b.Length(); })
            .Property(
                "height", [](const Vec3& v) { return v.y; }, [](Vec3& v, float y) { v.y = y; })
            .Method("Length", &Vec3::Length)
            .Method("Scale", &Vec3::Scale));
  CHECK(engine.RegisterValue<Box>("Box").Field("corners", &Box::corners).Field("tag", &Box::tag));
}

Game::Game(scriptengine::Backend backend, scriptengine::Options options) : Host(backend, std::move(options)) {
  RegisterTypes(*this);
  Register("Hero", &hero);
  Register("FindBoss", [this]() -> Entity* { return &dragon; });
  Register("FindTagged", [this]() -> Tagged& { return dragon; });
  Register("Look", [this]() -> const Entity& { return hero; });
}

std::string Game::Play(const std::string& source, const std::string& before) {
  printed.clear();
  const auto compiled = CompileDaedalus("edition 2; " + before + " func void main() { " + source + " }");
  if (!compiled) return compiled.Error().message;
  module = *compiled;
  const scriptengine::Result<> ran = test::Call<void>(module, "main");
  return printed + ran.Error().message;
}

}  // namespace world
