// The map as a tree from the start page, and the part of that tree that is shown.

const ALL_UP_TO = 150; // pages
const AT_FIRST = 70;

/** Each page hangs from the likeliest move that reaches it in the fewest actions. */
export function treeOf(map) {
  const nodes = new Map(map.pages.map((page, rank) => [page.id, { page, rank, children: [], size: 1 }]));
  const out = Map.groupBy(
    [...map.moves].sort((a, b) => b.odds - a.odds),
    (move) => move.source,
  );
  const roots = [];
  const order = [];
  for (const root of nodes.values()) {
    if (root.placed) continue;
    root.placed = true;
    roots.push(root);
    const queue = [root];
    for (const node of queue) {
      for (const move of out.get(node.page.id) ?? []) {
        const child = nodes.get(move.target);
        const depth = child.page.depth;
        if (child.placed || (depth !== null && depth !== node.page.depth + 1)) continue;
        Object.assign(child, { placed: true, parent: node, move });
        node.children.push(child);
        queue.push(child);
      }
    }
    order.push(...queue);
  }
  for (const node of order.toReversed()) if (node.parent) node.parent.size += node.size;
  return { roots, order, nodes };
}

/** The tree of these pages and their ancestors. A node's `folded` counts the pages below it that were left out. */
export function partOf(tree, ids) {
  const nodes = new Map();
  for (const id of ids) {
    for (let node = tree.nodes.get(id); node && !nodes.has(node.page.id); node = node.parent) {
      nodes.set(node.page.id, { ...node });
    }
  }
  const kept = (each) => each.flatMap((node) => nodes.get(node.page.id) ?? []);
  for (const node of nodes.values()) {
    const children = kept(node.children);
    const folded = children.reduce((rest, child) => rest - child.size, node.size - 1);
    Object.assign(node, { parent: nodes.get(node.parent?.page.id), children, folded });
  }
  return { roots: kept(tree.roots), order: kept(tree.order), nodes };
}

/** The pages that are at most `reach` actions from the start. Those with no route are infinitely far. */
export const within = (map, reach) => map.pages.filter((page) => (page.depth ?? Infinity) <= reach);

/** How many actions from the start a map shows when it opens: as many as leave its thumbnails readable. */
export function firstReach(map) {
  if (map.pages.length <= ALL_UP_TO || within(map, 1).length < 2) return Infinity;
  let reach = 1;
  while (reach < AT_FIRST && within(map, reach + 1).length <= AT_FIRST) reach++;
  return reach < AT_FIRST ? reach : Infinity;
}
