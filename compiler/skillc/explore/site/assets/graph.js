// Draws one neighbourhood at a time, since a thousand nodes at once say nothing.
"use strict";
{
  const MOST = 40;
  const NARROW = 560;
  const UNDIRECTED = "compose-with";
  const { types, edges } = window.skillcGraph;
  const names = window.skillcCards.map(([name]) => name);
  const cards = window.skillcCards.map(([, kind, url, title, description]) => ({ kind, url, title, description }));
  const [svg, about, centre] = ["graph", "about", "centre"].map((id) => document.getElementById(id));
  const boxes = [...document.querySelectorAll(".controls [type=checkbox]")];

  const room = () => svg.parentNode.clientWidth - 16;
  const label = (node) => {
    const [{ title }, longest] = [cards[node], room() < NARROW ? 22 : 30];
    return title.length > longest ? `${title.slice(0, longest - 1)}…` : title;
  };
  const make = (tag, properties = {}, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  };
  const draw = (tag, attributes, ...children) => {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
    made.append(...children);
    return made;
  };

  function choose(focus, near) {
    if (focus < 0) {
      if (near.size <= MOST) return [...near.keys()];
      const inside = new Set(edges.filter(([, , type]) => types[type] === "in-category").map(([member]) => member));
      const outermost = [...near.keys()].filter((node) => !inside.has(node));
      return outermost.sort((a, b) => near.get(b).size - near.get(a).size).slice(0, MOST);
    }
    const chosen = new Set([focus, ...(near.get(focus) ?? [])].slice(0, MOST));
    for (const node of [...chosen]) {
      const further = near.get(node) ?? new Set();
      if (chosen.size + further.size <= MOST / 2) further.forEach((other) => chosen.add(other));
    }
    return [...chosen];
  }

  // Springs along the edges and a push between all pairs; then it is fitted to the box, and labels are parted.
  function settle(nodes, links, width, height) {
    const at = new Map(nodes.map((node, n) => [node, { x: 60 * Math.sqrt(n) * Math.cos(2.4 * n), y: 60 * Math.sqrt(n) * Math.sin(2.4 * n), half: 3.7 * label(node).length + 6 }]));
    const points = [...at.values()];
    const pairs = points.flatMap((a, n) => points.slice(n + 1).map((b) => [a, b]));
    for (let heat = 1; heat > 0.01; heat *= 0.985) {
      const pull = (a, b, force) => {
        const [x, y] = [(b.x - a.x) * force * heat, (b.y - a.y) * force * heat];
        a.x += x; a.y += y; b.x -= x; b.y -= y;
      };
      pairs.forEach(([a, b]) => pull(a, b, -Math.min(900 / ((a.x - b.x) ** 2 + (a.y - b.y) ** 2 + 1), 0.5)));
      links.forEach(([a, b]) => pull(at.get(a), at.get(b), 0.04));
      points.forEach((point) => { point.x *= 1 - 0.05 * heat; point.y *= 1 - 0.05 * heat; });
    }
    const fit = (axis, size, margin) => {
      const values = points.map((point) => point[axis]);
      const [least, range] = [Math.min(...values), Math.max(...values) - Math.min(...values)];
      points.forEach((point) => (point[axis] = margin + (range ? (point[axis] - least) / range : 0.5) * (size - 2 * margin)));
    };
    fit("x", width, Math.max(...points.map((point) => point.half)));
    for (let pass = 0; pass < 40; pass++) {
      fit("y", height, 36);
      for (const [a, b] of pairs.filter(([a, b]) => Math.abs(a.x - b.x) < a.half + b.half)) {
        const apart = (Math.max(40 - Math.abs(a.y - b.y), 0) / 2) * (a.y < b.y ? 1 : -1);
        a.y -= apart; b.y += apart;
      }
    }
    fit("y", height, 36);
    return at;
  }

  function describe(focus, shown, all, wanted) {
    if (focus < 0) {
      const part = shown < all ? `These are ${shown} starting points among ${all.toLocaleString("en")}. ` : "";
      return [make("p", {}, `${part}Choose one to see what is around it. Only relations that the sources state are drawn.`)];
    }
    const groups = new Map();
    for (const [a, b, type] of wanted.filter(([a, b]) => a === focus || b === focus)) {
      const title = a === focus ? `${types[type]} →` : `← ${types[type]}`;
      if (!groups.has(title)) groups.set(title, make("ul"));
      const other = a === focus ? b : a;
      groups.get(title).append(make("li", {}, make("a", { href: `#${names[other]}` }, cards[other].title)));
    }
    const card = cards[focus];
    return [
      make("section", {}, make("h2", {}, make("a", { href: card.url }, card.title)), make("p", {}, card.description)),
      ...[...groups].map(([title, list]) => make("section", {}, make("h2", {}, title), list)),
    ];
  }

  // It stops short of the line's end, where the node's circle would hide it.
  const arrowhead = (type) =>
    draw("marker", { id: `arrow-${type}`, class: type, markerUnits: "userSpaceOnUse", markerWidth: 11, markerHeight: 10, refX: 23, refY: 5, orient: "auto" },
      draw("path", { d: "M0 0 11 5 0 10z" }));

  // An edge from below crosses its node's label, so its head stops before that.
  function headPath(from, to) {
    const [x, y] = [from.x - to.x, from.y - to.y];
    const length = Math.hypot(x, y) || 1;
    const clear = y > 0.25 * length ? length * Math.min(32 / y, to.half / Math.abs(x)) - 12 : 0;
    const back = Math.max(Math.min(clear, length - 30), 0) / length;
    return `M${from.x} ${from.y} ${to.x + x * back} ${to.y + y * back}`;
  }

  function show() {
    const focus = names.findIndex((name) => [name, encodeURI(name)].includes(location.hash.slice(1)));
    const on = new Set(boxes.filter((box) => box.checked).map((box) => box.value));
    const wanted = edges.filter(([, , type]) => on.has(types[type]));
    const near = new Map();
    for (const [a, b] of wanted) {
      for (const [one, other] of [[a, b], [b, a]]) near.set(one, (near.get(one) ?? new Set()).add(other));
    }
    const nodes = choose(focus, near);
    const links = wanted.filter(([a, b]) => nodes.includes(a) && nodes.includes(b));
    const [width, height] = [room(), room() < NARROW ? 160 + 34 * nodes.length : 280 + 16 * nodes.length];
    const at = settle(nodes, links, width, height);
    const hadFocus = svg.contains(document.activeElement);
    svg.setAttribute("height", height);
    svg.setAttribute("width", width);
    svg.replaceChildren(
      draw("defs", {}, ...types.map(arrowhead)),
      ...links.map(([a, b, type]) =>
        draw("line", { class: types[type], x1: at.get(a).x, y1: at.get(a).y, x2: at.get(b).x, y2: at.get(b).y },
          draw("title", {}, `${names[a]} ${types[type]} ${names[b]}`))),
      ...nodes.map((node) =>
        draw("a", { href: `#${names[node]}`, class: cards[node].kind, transform: `translate(${at.get(node).x} ${at.get(node).y})` },
          draw("circle", { r: node === focus ? 12 : 7 }),
          draw("text", { y: node === focus ? 27 : 21 }, label(node)))),
      // Last, so that no label hides them.
      ...links.filter(([, , type]) => types[type] !== UNDIRECTED).map(([a, b, type]) =>
        draw("path", { class: "head", d: headPath(at.get(a), at.get(b)), "marker-end": `url(#arrow-${types[type]})` })),
    );
    if (hadFocus) svg.querySelector("a")?.focus({ preventScroll: true });
    about.replaceChildren(...describe(focus, nodes.length, near.size, wanted));
    const chosen = focus >= 0 && svg.querySelector("a");
    if (chosen && (chosen.getBoundingClientRect().top < 80 || chosen.getBoundingClientRect().bottom > innerHeight)) {
      chosen.scrollIntoView({ block: "center" });
    }
  }

  document.getElementById("names").append(...names.map((value) => make("option", { value })));
  centre.addEventListener("input", () => names.includes(centre.value) && (location.hash = centre.value));
  boxes.forEach((box) => box.addEventListener("change", show));
  addEventListener("hashchange", show);
  addEventListener("resize", () => room() !== Number(svg.getAttribute("width")) && show());
  show();
}
