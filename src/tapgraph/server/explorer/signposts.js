// From afar no name can be read, so a few are shown at full size: those of marked pages, then of the largest families.

import { fill, h } from "./dom.js";

const MOST = 24;
const HEIGHT = 20;

export class Signposts {
  constructor(container) {
    this.node = container.appendChild(h("div.signposts"));
    this.posts = [];
  }

  clear() {
    this.posts = [];
    fill(this.node);
  }

  put(nodes, marked, cy, card) {
    const [zoom, pan] = [cy.zoom(), cy.pan()];
    const weight = (node) => (marked.has(node.page.id) ? 1e6 : 0) + node.size;
    for (const { page, ...node } of nodes.toSorted((a, b) => weight(b) - weight(a))) {
      if (this.posts.length === MOST) break;
      const half = 8 + 3.5 * Math.min(page.name.length, 24);
      const x = Math.max(half, Math.min(cy.width() - half, node.x * zoom + pan.x));
      const y = (node.y + card.height / 2) * zoom + pan.y + 3;
      const gap = marked.has(page.id) ? 0 : HEIGHT;
      const touches = (post) => Math.abs(post.x - x) < post.half + half + gap && Math.abs(post.y - y) < HEIGHT + gap;
      if (!this.posts.some(touches)) this.posts.push({ x, y, half, page });
    }
    const drawn = ({ x, y, page }) =>
      h(marked.has(page.id) ? "span.marked" : "span", { style: { left: `${x}px`, top: `${y}px` } }, page.name);
    fill(this.node, this.posts.map(drawn));
  }

  pageAt({ x, y }) {
    return this.posts.find((post) => Math.abs(post.x - x) < post.half && y >= post.y && y < post.y + HEIGHT)?.page.id;
  }
}
