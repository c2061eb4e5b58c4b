// How the tuned kernels move a value's elements, which lie `step` apart, `run` of them at once.
// They stay as the words that were loaded until they are used, so that no load is waited for early.
// Every argument but the addresses is a constant once these are inlined.

#include "layer_values.h"

#define MAX_WIDTH 8
typedef u32 Words[2 * MAX_WIDTH];

// Where an element lies among the words, in bytes. One that is moved alone has a word to itself.
FUNCTION int PlaceInWords(int e, int bytes, int run) { return e * (run * bytes < 4 ? 4 : bytes); }

FUNCTION void ReadWords(u32* words, GLOBAL const u8* from, int bytes, int count, int run,
                        i64 step) {
  UNROLL for (int e = 0; e < MAX_WIDTH; ++e) {
    if (e >= count || e % run != 0) continue;
    u32* to = words + PlaceInWords(e, bytes, run) / 4;
    GLOBAL const u8* at = from + e * step * bytes;
    if (run * bytes == 16) {
      const uint4 piece = *(GLOBAL const uint4*)at;
      to[0] = piece.x, to[1] = piece.y, to[2] = piece.z, to[3] = piece.w;
    } else if (run * bytes == 8) {
      const uint2 piece = *(GLOBAL const uint2*)at;
      to[0] = piece.x, to[1] = piece.y;
    } else {
      to[0] = run * bytes == 4 ? *(GLOBAL const u32*)at : bytes == 2 ? *(GLOBAL const u16*)at : *at;
    }
  }
}

FUNCTION void WriteWords(const u32* words, GLOBAL u8* to, int bytes, int count, int run, i64 step) {
  UNROLL for (int e = 0; e < MAX_WIDTH; ++e) {
    if (e >= count || e % run != 0) continue;
    const u32* from = words + PlaceInWords(e, bytes, run) / 4;
    GLOBAL u8* at = to + e * step * bytes;
    if (run * bytes == 16) {
      uint4 piece;
      piece.x = from[0], piece.y = from[1], piece.z = from[2], piece.w = from[3];
      *(GLOBAL uint4*)at = piece;
    } else if (run * bytes == 8) {
      uint2 piece;
      piece.x = from[0], piece.y = from[1];
      *(GLOBAL uint2*)at = piece;
    } else if (run * bytes == 4) {
      *(GLOBAL u32*)at = from[0];
    } else if (bytes == 2) {
      *(GLOBAL u16*)at = from[0];
    } else {
      *at = from[0];
    }
  }
}

// The element is in the low bits of the result.
FUNCTION u64 Unpack(const u32* words, int e, int bytes, int run) {
  const int place = PlaceInWords(e, bytes, run);
  if (bytes == 8) return words[place / 4] | (u64)words[place / 4 + 1] << 32;
  return words[place / 4] >> place % 4 * 8;
}

// Elements must come in order.
FUNCTION void Pack(u32* words, int e, int bytes, int run, u64 bits) {
  const int place = PlaceInWords(e, bytes, run);
  words[place / 4] = (place % 4 == 0 ? 0 : words[place / 4]) | (u32)bits << place % 4 * 8;
  if (bytes == 8) words[place / 4 + 1] = bits >> 32;
}

#define READ(words, type, from, run, step) \
  ReadWords(words, (GLOBAL const u8*)(from), sizeof(Bits_##type), width, run, step);
#define ELEMENT(words, type, run) FROM_##type(Unpack(words, e, sizeof(Bits_##type), run))
#define WRITE(type, to, count, run, step, element)                              \
  {                                                                             \
    Words words;                                                                \
    EACH_ELEMENT Pack(words, e, sizeof(Bits_##type), run, TO_##type(element));  \
    WriteWords(words, (GLOBAL u8*)(to), sizeof(Bits_##type), count, run, step); \
  }
