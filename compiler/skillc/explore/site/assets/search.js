// The home page's list. Users' text reaches the page only through `textContent`.
"use strict";
{
  const BATCH = 48;
  const MOST_GROUPS = 6;
  const [input, list, groups, status, welcome, more] = ["search", "results", "groups", "status", "welcome", "more"].map((id) =>
    document.getElementById(id),
  );
  const make = (tag, properties, ...children) => {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...children);
    return made;
  };

  // A page opened from disk may load a script, and may not fetch JSON.
  const load = (path) =>
    new Promise((onload, onerror) => document.head.append(make("script", { src: `assets/${path}.js`, onload, onerror })));
  const once = (start) => {
    let started;
    return () => (started ??= start().catch((error) => { started = undefined; throw error; }));
  };

  const loadCards = once(async () => {
    await load("cards");
    return new Map(window.skillcCards.map(([name, kind, url, title, description, note]) => [name, { kind, url, title, description, note }]));
  });
  const loadRankers = once(async () => {
    await Promise.all(["stem", "query", "rank", "search/index"].map(load));
    const { language, skills, groups } = window.skillcIndex;
    const shard = (number) => load(`search/${number}`).then(() => window[`skillcShard${number}`]);
    return [window.skillcRanker(language, skills, shard), window.skillcRanker(language, groups)];
  });

  async function find(request) {
    const [cards, rankers] = await Promise.all([loadCards(), request && loadRankers()]);
    const skills = [...cards.values()].filter((card) => !["category", "pack", "plugin"].includes(card.kind));
    const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
    if (!request) return { skills, groups: [], summary: counted(skills.length, "skill") };
    const [ranked, rankedGroups] = await Promise.all(rankers.map((rank) => rank(request)));
    // The router knows only whole words, and a name may be half typed.
    const byName = skills.filter((card) => card.title.includes(request.toLowerCase()));
    const found = [...new Set([...ranked.map(({ name }) => cards.get(name)), ...byName])];
    const isWeak = ranked.length && !byName.length && !ranked[0].fits();
    return {
      skills: found,
      groups: rankedGroups.slice(0, MOST_GROUPS).filter((one) => one.fits()).map(({ name }) => cards.get(name)),
      summary: counted(found.length, "result") + (isWeak ? ", but none fits well" : ""),
    };
  }

  const item = (card) =>
    make("li", {}, make("a", { href: card.url },
      make("strong", {}, card.title),
      make("p", {}, card.description),
      make("small", { className: card.kind }, [card.kind === "meta" && "meta skill", card.note].filter(Boolean).join(" · "))));
  const chip = (card) => make("li", {}, make("a", { href: card.url, className: card.kind }, `${card.title} `, make("span", {}, card.kind)));

  let found; // until the first search, the list is the one that came with the page
  let latest = 0;
  const extend = (to) => list.append(...found.slice(list.children.length, to).map(item));

  async function search(count = BATCH) {
    const [turn, request] = [++latest, input.value.trim()];
    list.ariaBusy = "true";
    const failed = { skills: [], groups: [], summary: "The search index could not be loaded." };
    const answer = await find(request).catch(() => failed);
    if (turn !== latest) return;
    found = answer.skills;
    status.textContent = answer.summary;
    welcome.hidden = Boolean(request);
    groups.replaceChildren(...answer.groups.map(chip));
    list.replaceChildren();
    extend(count);
    list.ariaBusy = "false";
  }

  // Back returns to this entry of the history. Browsers limit how often one may change, so not on each key.
  function rememberPlace() {
    const address = input.value ? `?${new URLSearchParams({ q: input.value })}` : location.pathname;
    history.replaceState({ count: list.children.length, top: scrollY }, "", address);
  }

  async function restorePlace() {
    const { count = BATCH, top = 0 } = history.state ?? {};
    input.value = new URLSearchParams(location.search).get("q") ?? input.value;
    if (input.value || count > BATCH) await search(Math.max(count, BATCH));
    if (top) scrollTo(0, top);
  }

  input.addEventListener("focus", () => loadRankers().catch(() => {})); // a search says so if it fails
  input.addEventListener("input", () => search());
  input.addEventListener("change", rememberPlace);
  addEventListener("click", (event) => event.target.closest("a") && rememberPlace());
  addEventListener("beforeunload", rememberPlace);
  input.form.addEventListener("submit", async (event) => {
    event.preventDefault();
    await search();
    rememberPlace();
    if (input.value.trim() && found?.length) location.href = found[0].url;
  });
  addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const stops = [input, ...list.querySelectorAll("a")];
    const at = stops.indexOf(event.target);
    if (step && at >= 0) {
      event.preventDefault();
      stops[at + step]?.focus();
    }
  });

  const nearEnd = new IntersectionObserver(async (seen) => {
    const shown = list.children.length;
    if (!seen.at(-1).isIntersecting || shown < BATCH) return;
    if (found) extend(shown + BATCH);
    else await search(2 * BATCH);
    // It reports only changes, and the end may still be in view.
    if (list.children.length > shown) { nearEnd.unobserve(more); nearEnd.observe(more); }
  }, { rootMargin: "600px" });
  history.scrollRestoration = "manual"; // the browser would try before the list is long enough
  restorePlace().then(() => nearEnd.observe(more));
}
