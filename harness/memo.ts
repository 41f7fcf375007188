/** The value under `key`, made on first use. */
export function memo<K, V>(cache: Map<K, V>, key: K, make: () => V): V {
  if (!cache.has(key)) cache.set(key, make());
  return cache.get(key) as V;
}

/** A function that calls `make` the first time and repeats its answer from then on. */
export function once<V>(make: () => V): () => V {
  const cache = new Map<null, V>();
  return () => memo(cache, null, make);
}
