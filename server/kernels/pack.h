// Lays a convolution's weights out as [group][tile][round][tile_n][tile_k], with zeros past their
// edges, so that what a block copies in a round is contiguous and needs no bounds check. A filter's
// terms come in the order (tap, channel). With a tile_k of 1, neighbours are neighbouring filters.
// Sizes are arguments, so one binary serves every shape and configuration.
KERNEL(THREADS)
Pack(GLOBAL ELEMENT* packed, GLOBAL const ELEMENT* weights, u64 count, u32 filters, u32 taps,
     u32 channels, u32 padded_channels, u32 tap_step, u32 channel_step, u32 tiles, u32 rounds,
     u32 tile_n, u32 tile_k) {
  for (u64 i = (u64)BLOCK_X * THREADS + THREAD; i < count; i += (u64)BLOCKS_X * THREADS) {
    const u64 stage = i / (tile_n * tile_k);
    const u32 within = (u32)(i - stage * (tile_n * tile_k));
    const u32 tile = (u32)(stage / rounds);
    const u32 filter = tile % tiles * tile_n + within / tile_k;
    const u32 term = (u32)(stage - (u64)tile * rounds) * tile_k + within % tile_k;
    const u32 tap = term / padded_channels, channel = term % padded_channels;
    const u64 start = ((u64)(tile / tiles) * filters + filter) * taps * channels;
    const bool stored = filter < filters && tap < taps && channel < channels;
    packed[i] = stored ? weights[start + tap * tap_step + channel * channel_step] : 0;
  }
}
