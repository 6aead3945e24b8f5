// The map's canvas. It holds the part of the tree that is unfolded; other moves are added only while asked for.

import { picture } from "./api.js";
import { branchOf, edgeId, edgeOf, nodeOf } from "./canvas_elements.js";
import { canvasStyle } from "./canvas_style.js";
import { reporting } from "./dom.js";
import { place } from "./layout.js";
import { Signposts } from "./signposts.js";
import { partOf, treeOf, within } from "./tree.js";
import cytoscape from "./vendor/cytoscape-3.35.1.min.js";

const MANY_PAGES = 300;
const PICTURE_FROM = 12; // pixels across, below which a thumbnail is only a smudge
const NAMES_FROM = 0.3; // the zoom below which names are too small to draw, and signposts stand in

export class Canvas {
  constructor(container, map, aspect, onChoose) {
    const scale = Math.sqrt(20000 / aspect);
    this.card = { width: Math.round(scale), height: Math.round(scale * aspect) };
    this.map = map;
    this.whole = treeOf(map);
    this.marked = [];
    this.cy = cytoscape({
      container,
      style: canvasStyle(this.card),
      minZoom: 0.005,
      maxZoom: 4,
      autoungrabify: true,
      autounselectify: true,
      boxSelectionEnabled: false,
      textureOnViewport: map.pages.length > MANY_PAGES,
    });
    this.signposts = new Signposts(container);
    this.cy.on("tap", ({ target, renderedPosition }) =>
      onChoose(this.signposts.pageAt(renderedPosition) ?? (target === this.cy ? null : target.id())),
    );
    this.cy.on("mouseover mouseout", "node", ({ type, target }) => {
      container.title = type === "mouseover" ? target.data("name") : "";
      container.classList.toggle("pointing", type === "mouseover");
    });
    this.cy.on("viewport resize", () => this.#moved());
  }

  /** Brings these pages, or all of them, into view. */
  fit(ids) {
    const nodes = ids ? this.#nodes(ids) : this.cy.elements();
    this.cy
      .maxZoom(ids ? 0.8 : 1.1)
      .fit(nodes, 20)
      .maxZoom(4);
  }

  /** Moves the view only if it must, to show these pages at a size that can be read. */
  reveal(ids) {
    const [box, view] = [this.#nodes(ids).boundingBox(), this.cy.extent()];
    const inside = box.x1 >= view.x1 && box.x2 <= view.x2 && box.y1 >= view.y1 && box.y2 <= view.y2;
    if (ids.length && (!inside || this.cy.zoom() < NAMES_FROM)) this.fit(ids);
  }

  zoomBy(factor) {
    const renderedPosition = { x: this.cy.width() / 2, y: this.cy.height() / 2 };
    this.cy.zoom({ level: this.cy.zoom() * factor, renderedPosition });
  }

  /** Shows the pages up to `reach` actions from the start, with or without the moves that are not in the tree. */
  show({ reach, allMoves }) {
    const refit = reach !== this.reach;
    Object.assign(this, { reach, allMoves });
    this.#draw(refit ? this.#nearby() : [...this.tree.nodes.keys()]);
    if (refit) this.fit();
  }

  /** Marks pages with a class, and lights moves, in place of what was marked before. It unfolds what they need. */
  mark({ pages = [], kind = "lit", moves = [], chosen } = {}) {
    const base = chosen ? [...this.tree.nodes.keys(), chosen] : this.#nearby();
    const wanted = partOf(this.whole, [...base, ...pages, ...moves.map((move) => move.target)]).nodes;
    if (wanted.size !== this.tree.nodes.size || [...wanted.keys()].some((id) => !this.tree.nodes.has(id))) {
      this.#redrawAround(chosen, [...wanted.keys()]);
    }
    this.cy.batch(() => {
      this.cy.remove(".passing");
      this.cy.$(".lit, .found, .chosen").removeClass("lit found chosen").removeStyle();
      this.#nodes(pages).addClass(kind);
      if (chosen) this.#nodes([chosen]).addClass("lit chosen");
      for (const move of moves) {
        const edge = this.cy.getElementById(edgeId(move));
        (edge.length ? edge : this.cy.add(edgeOf(move, "cross passing"))).addClass("lit");
      }
    });
    this.marked = chosen ? [chosen, ...pages] : pages;
    this.#moved();
  }

  close() {
    clearTimeout(this.settling);
    this.cy.destroy();
  }

  #nearby() {
    return within(this.map, this.reach).map((page) => page.id);
  }

  #draw(ids) {
    this.tree = partOf(this.whole, ids);
    place(this.tree, this.card, { width: this.cy.width(), height: this.cy.height() });
    const { order, nodes } = this.tree;
    const isCross = (move) => nodes.has(move.source) && nodes.has(move.target) && nodes.get(move.target).move !== move;
    const crossing = this.allMoves ? this.map.moves.filter(isCross).map((move) => edgeOf(move, "cross")) : [];
    this.cy.elements().remove();
    this.cy.add([...order.map(nodeOf), ...order.filter((node) => node.parent).map(branchOf), ...crossing]);
    this.#moved();
  }

  /** The page that was clicked stays under the pointer, though the layout changes around it. */
  #redrawAround(id, ids) {
    const before = this.tree.nodes.get(id);
    this.#draw(ids);
    if (!before) return this.fit();
    const [after, zoom] = [this.tree.nodes.get(id), this.cy.zoom()];
    this.cy.panBy({ x: (before.x - after.x) * zoom, y: (before.y - after.y) * zoom });
  }

  #nodes(ids) {
    return this.cy.collection(ids.flatMap((id) => this.cy.getElementById(id).toArray()));
  }

  #moved() {
    this.signposts.clear();
    clearTimeout(this.settling);
    this.settling = setTimeout(() => {
      const { x1, x2, y1, y2 } = this.cy.extent();
      const { width, height } = this.card;
      const seen = this.tree.order.filter(
        ({ x, y }) => x > x1 - width && x < x2 + width && y > y1 - height && y < y2 + height,
      );
      this.#loadPictures(seen);
      this.cy.$("edge.lit").style("width", Math.max(3.5, 2.2 / this.cy.zoom()));
      if (this.cy.zoom() < NAMES_FROM) this.signposts.put(seen, new Set(this.marked), this.cy, this.card);
    }, 120);
  }

  #loadPictures(seen) {
    const across = this.card.width * this.cy.zoom();
    if (across < PICTURE_FROM) return;
    const width = across * devicePixelRatio > 240 ? 540 : across < 40 ? 80 : 240;
    for (const node of seen.toReversed().filter((each) => !(each.asked >= width))) {
      node.asked = width;
      reporting(() => this.#showPicture(node, width))();
    }
  }

  async #showPicture(node, width) {
    const image = Object.assign(new Image(), { src: await picture(node.page.screen, width) });
    await image.decode();
    if (this.cy.destroyed() || node.asked !== width || this.tree.nodes.get(node.page.id) !== node) return;
    // A screen of another shape, such as a landscape one, keeps its shape and may lean into the gaps.
    const isWide = image.width / image.height > (1.4 * this.card.width) / this.card.height;
    const scale = Math.min((this.card.width + (isWide ? 30 : 0)) / image.width, this.card.height / image.height);
    const size = { width: scale * image.width, height: scale * image.height };
    this.cy.getElementById(node.page.id).data({ picture: image.src, ...size });
  }
}
