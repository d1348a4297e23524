export function append<Key, Item>(groups: Map<Key, Item[]>, key: Key, item: Item): void {
  const group = groups.get(key);
  if (group) group.push(item);
  else groups.set(key, [item]);
}

export function groupBy<Key, Item>(
  items: Iterable<Item>,
  keyOf: (item: Item) => Key,
): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) append(groups, keyOf(item), item);
  return groups;
}

export const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);

// These two pass over unknown values, and are unknown if all of them are.

export function mean(values: (number | null)[]): number | null {
  const known = values.filter((value) => value !== null);
  return known.length ? sum(known) / known.length : null;
}

export function most(values: (number | null)[]): number | null {
  return values.reduce(
    (best, value) => (best === null || (value ?? best) > best ? value : best),
    null,
  );
}
