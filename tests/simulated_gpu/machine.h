/* What the simulated driver and a translated kernel share. */
#include <math.h>
#include <stdint.h>

typedef union { uint32_t u32, b32; int32_t s32; uint64_t u64, b64; int64_t s64; float f32; int pred; } Word;
enum { RUNNING, AT_BARRIER, ENDED, FAULT };

typedef struct {
    Word *registers;
    int resume, state;
    uint32_t tid, ctaid, shared_bytes;
    uint64_t argument;
    char *shared, *memory, *allocated; /* allocated[i] says whether word i of the memory may be touched */
} Thread;

#define MEMORY_BYTES (1ull << 30)
#define FIRST_ADDRESS (1ull << 40) /* so that an address which is cut to 32 bits is caught */
