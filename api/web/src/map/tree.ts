import { type Resource, useResource } from "../api/resource";
import type { FatTree } from "../api/types";
import { useScope } from "../shell/scope";

export function useTree(): Resource<FatTree> {
  return useResource("fattree", { at: useScope().at });
}

/** The map does without pods if the tree cannot be had, but waits to hear, so as not to jump. */
export function withTree<Data>(resource: Resource<Data>, tree: Resource<FatTree>): Resource<Data> {
  return tree.data || tree.error ? resource : { error: resource.error };
}
