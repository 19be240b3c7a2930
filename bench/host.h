// The host that every contender calls. The functions are ordinary ones in a file of
// their own. CMakeLists.txt says which C++ programs may inline them.
#pragma once

#ifdef __i386__
#define HOST_CALL __attribute__((stdcall))
#else
#define HOST_CALL
#endif

// ENTRY marks the function of a program that is called by name.
#define ENTRY extern "C"
extern "C" {

struct Actor {
  void Push(int force);

  int position;
  int speed;
  int health;
  int state;
};

enum { kActorCount = 2000 };
extern struct Actor actors[kActorCount];

void HOST_CALL Move(int x, int y, int z);
void HOST_CALL Hurt(struct Actor* actor, int damage);
void HOST_CALL Turn(float angle, float rate);
int Sum(int left, int right);
struct Actor* ActorAt(int index);
void Say(int speaker, const char* line);

// A digest of all that the calls above have done. It also puts the host back as it started.
int TakeDigest(void);
}

struct Vec3 {
  float x;
  float y;
  float z;
};

Vec3 AddVectors(Vec3 left, Vec3 right);
Vec3 ScaleVector(Vec3 vector, float factor);
