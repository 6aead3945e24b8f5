// Places a tree of pages. Wide families wrap into rows, so that a large app stays compact.

const GAP = { across: 44, beside: 104, above: 54, label: 62 };
const LANE = 14; // between the lines of nested families that run above the same row
// When a family hangs below its parent, not beside it. That reads best and takes most room, so it gets a bonus.
const MANNERS = [
  { below: () => true, bonus: 1.2 },
  { below: (node) => node.size > node.children.length + 1, bonus: 1.1 },
  { below: () => false, bonus: 1 },
];

/** Gives each node an `x` and a `y`, and the `bends` of the line from its parent. `card` is a thumbnail's size. */
export function place(tree, card, window) {
  const cell = { width: card.width + GAP.across, height: card.height + GAP.above + GAP.label };
  const snug = Math.sqrt((tree.order.length * cell.width * cell.height * window.width) / window.height);
  let best = { fit: -1 };
  for (const manner of MANNERS) {
    for (let limit = 3 * snug; limit > 0.9 * snug; limit /= 1.05) {
      const { width, height } = measure(tree, cell, manner, limit);
      const fit = Math.min(window.width / width, window.height / height, 1) * manner.bonus;
      if (fit > best.fit) best = { fit, manner, limit };
    }
  }
  measure(tree, cell, best.manner, best.limit);
  for (const node of tree.order) {
    const { parent } = node;
    const [left, top] = parent ? [parent.left + parent.familyX, parent.top + parent.familyY] : [0, 0];
    Object.assign(node, { left: left + node.dx, top: top + node.dy });
    node.x = node.left + node.centre;
    node.y = node.top + node.headroom + GAP.above + card.height / 2;
    node.bends = parent ? bends(node, parent, top + node.rowTop + 4, card) : [];
  }
}

function bends(node, parent, bus, card) {
  if (parent.hanging === "next") return [];
  if (parent.hanging === "below")
    return parent.x === node.x
      ? []
      : [
          [parent.x, bus],
          [node.x, bus],
        ];
  const trunk = parent.x + card.width / 2 + GAP.across;
  return [
    [trunk, parent.y],
    [trunk, bus],
    [node.x, bus],
  ];
}

/** Sizes each node's block: the node, with its family below it in one row, or beside it in as many as it takes. */
function measure(tree, cell, manner, limit) {
  const indent = cell.width + 0.6 * GAP.across;
  for (const node of tree.order) {
    // A family gets a width to match its size, so that it stays one patch and does not run across the map.
    const fitting = Math.max(12 * cell.width, limit * Math.sqrt(node.size / tree.order.length));
    node.room = node.parent ? Math.max(Math.min(node.parent.room - indent, fitting), 4 * cell.width) : limit;
  }
  for (const node of tree.order.toReversed()) {
    Object.assign(node, cell, { centre: cell.width / 2, familyX: 0, familyY: 0, headroom: 0 });
    if (!node.children.length) continue;
    node.children.sort((a, b) => b.height - a.height || b.size - a.size || a.rank - b.rank);
    const family = packed(node.children, node.room - indent);
    const [first, last] = [node.children[0], node.children.at(-1)];
    if (first === last && first.centre === node.centre) {
      const familyX = cell.width - GAP.across + GAP.beside;
      Object.assign(node, {
        hanging: "next",
        familyX,
        width: familyX + family.width,
        height: family.height,
        headroom: first.headroom,
      });
    } else if (family.rows.length === 1 && manner.below(node)) {
      const centre = (first.dx + first.centre + last.dx + last.centre) / 2;
      Object.assign(node, {
        hanging: "below",
        familyY: cell.height,
        width: family.width,
        height: cell.height + family.height,
        centre,
      });
    } else {
      const headroom = family.rows[0].headroom + LANE;
      Object.assign(node, {
        hanging: "beside",
        familyX: indent,
        familyY: LANE,
        width: indent + family.width,
        height: LANE + family.height,
        headroom,
      });
    }
  }
  return packed(tree.roots, limit);
}

/** Puts each block in the first row that has room for it. The pages at the head of a row's blocks are level. */
function packed(blocks, limit) {
  const rows = [];
  for (const block of blocks) {
    let row = rows.find((each) => each.width + block.width <= limit);
    if (!row) rows.push((row = { width: 0, headroom: 0, blocks: [] }));
    block.dx = row.width;
    row.width += block.width;
    row.headroom = Math.max(row.headroom, block.headroom);
    row.blocks.push(block);
  }
  let [width, height] = [0, 0];
  for (const row of rows) {
    const rowTop = height;
    for (const block of row.blocks) {
      Object.assign(block, { rowTop, dy: rowTop + row.headroom - block.headroom });
      height = Math.max(height, block.dy + block.height);
    }
    width = Math.max(width, row.width);
  }
  return { width, height, rows };
}
