// The home page's list. Users' text reaches the page only through `textContent`.
"use strict";
{
  const BATCH = 48;
  const [input, list, status, welcome, more] = ["search", "results", "status", "welcome", "more"].map((id) =>
    document.getElementById(id),
  );
  const fold = (text) => text.normalize("NFKD").replace(/[\u0300-\u036f]/g, "").toLowerCase();
  const cards = window.skillcCards.map(([kind, url, title, description, note, words]) => ({
    kind, url, title, description, note,
    name: fold(title),
    text: fold(`${description} ${note} ${words}`),
  }));
  let found = [];

  function score(card, words) {
    let total = card.name === words.join("-") ? 100 : 0;
    for (const word of words) {
      const inName = card.name.indexOf(word);
      const inText = card.text.indexOf(word);
      if (inName < 0 && inText < 0) return 0;
      const opensWord = (text, at) => at === 0 || (at > 0 && !/[a-z0-9]/.test(text[at - 1]));
      total += (inName >= 0) * 3 + opensWord(card.name, inName) * 5 + (inText >= 0) + opensWord(card.text, inText) * 2;
    }
    return total - card.name.length / 1000;
  }

  function item(card) {
    const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
    const link = make("a", { href: card.url });
    link.append(
      make("strong", { textContent: card.title }),
      make("p", { textContent: card.description }),
      make("small", { className: card.kind, textContent: [card.kind, card.note].filter(Boolean).join(" · ") }),
    );
    const row = make("li");
    row.append(link);
    return row;
  }

  function extend() {
    const shown = list.children.length;
    list.append(...found.slice(shown, shown + BATCH).map(item));
  }

  function search() {
    const words = fold(input.value).split(/\s+/).filter(Boolean);
    found = words.length
      ? cards.map((card) => [score(card, words), card]).filter(([points]) => points).sort((a, b) => b[0] - a[0]).map(([, card]) => card)
      : cards.filter((card) => card.kind !== "category" && card.kind !== "pack");
    const noun = words.length ? "result" : "skill";
    status.textContent = `${found.length.toLocaleString("en")} ${noun}${found.length === 1 ? "" : "s"}`;
    welcome.hidden = words.length > 0;
    list.replaceChildren();
    extend();
  }

  input.addEventListener("input", search);
  // Only on leaving the box, since browsers limit how often the address may change.
  input.addEventListener("change", () => history.replaceState(null, "", `?${new URLSearchParams({ q: input.value })}`));
  input.form.addEventListener("submit", (event) => {
    event.preventDefault();
    if (input.value.trim() && found.length) location.href = found[0].url;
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
  new IntersectionObserver((seen) => seen.some((one) => one.isIntersecting) && extend(), { rootMargin: "600px" }).observe(more);
  input.value = new URLSearchParams(location.search).get("q") ?? "";
  search();
}
