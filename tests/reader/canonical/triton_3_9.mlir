module {
  tt.func public @k(%p: !tt.ptr<f32>, %table: !tt.ptr<f32, "constant">) {
    %x = tt.load %p {cachePolicy = #tt.cache_policy<cache_modifier = none, eviction_policy = evict_last>} : !tt.ptr<f32>
    %y = tt.load %table {cachePolicy = #acme.policy<prefetch = 64>} : !tt.ptr<f32, "constant">
    ttg.barrier all
    ttg.barrier local|global_read
    tt.store %p, %x {cachePolicy = #tt.cache_policy<cache_modifier = cs, eviction_policy = evict_normal>} : !tt.ptr<f32>
    tt.return
  }
}
