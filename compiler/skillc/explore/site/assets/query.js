// Reads a request as `explore/routing/query.py` does, from the word lists, patterns and weights that it exports.
"use strict";
window.skillcReader = ({ numbers: N, patterns: P, stopWords, weakTerms, generalTerms }) => {
  const [stops, weak, general] = [stopWords, weakTerms, generalTerms].map((list) => new Set(list));
  const all = (source) => new RegExp(source, "gu");
  const [WORD, STOP, REFUSAL, REFUSAL_END, TRAILING, UNWANTED, NAME] =
    [P.word, P.unspacedStop, P.refusal, P.refusalEnd, P.trailingRefusal, P.unwanted, P.name].map(all);
  const UNSPACED_RUN = all(`(${P.unspaced}+)`);
  const UNSPACED = new RegExp(`^${P.unspaced}`, "u");
  const SIGIL = all(`(?:^\\s*/|(?<!\\S)\\$)(${P.name})(?![/\\p{L}\\p{N}_])`);
  const USED = all(`(?:^|${P.use})${P.beforeName}(${P.name})( skill\\b)?`);
  const OPENING = new RegExp(`^(?:to )?${P.use}?${P.beforeName}([a-z0-9 -]*)`, "u");

  const isUnspaced = (term) => UNSPACED.test(term);
  const isPhrase = (term) => term.includes(" ");
  const neighbours = (items) => items.slice(1).map((item, n) => [items[n], item]);
  const normalise = (text) =>
    text.normalize("NFKD").replace(/[\u0300-\u036f\u00ad\u200b-\u200d\ufeff]/g, "").normalize("NFC")
      .toLowerCase().replaceAll("ß", "ss").replaceAll("ς", "σ").replaceAll("’", "'");

  function terms(text) {
    const spaced = (part) =>
      (part.match(WORD) ?? []).filter((word) => !stops.has(word) && word.length <= N.LONGEST_WORD).map(window.skillcStem);
    const unspaced = (part) =>
      part.split(STOP).flatMap((run) => [...run, ...neighbours([...run]).map((pair) => pair.join(""))]);
    return text.split(UNSPACED_RUN).flatMap((part, n) => (n % 2 ? unspaced(part) : spaced(part)));
  }

  function weight(term) {
    if (isPhrase(term)) return N.PHRASE * Math.min(...term.split(" ").map(weight));
    const isSingle = [...term].length === 1;
    if (isUnspaced(term)) return isSingle ? N.CHARACTER : N.PAIR;
    return weak.has(term) || /^\p{Nd}+$/u.test(term) || isSingle ? N.WEAK : 1;
  }

  // What is wanted, and each clause that is refused.
  function split(request) {
    const refusals = [];
    let text = request;
    for (const subjectFirst of [TRAILING, UNWANTED]) {
      refusals.push(...[...text.matchAll(subjectFirst)].map((found) => found.slice(1).join("")));
      text = text.replace(subjectFirst, "\n");
    }
    const next = (pattern, from) => Object.assign(new RegExp(pattern), { lastIndex: from }).exec(text);
    const kept = [];
    let position = 0;
    for (let cue; (cue = next(REFUSAL, position)); ) {
      const start = cue.index + cue[0].length;
      kept.push(text.slice(position, cue.index));
      position = next(REFUSAL_END, start)?.index ?? text.length;
      refusals.push(text.slice(start, position).trim());
    }
    return [[...kept, text.slice(position)].join("\n"), refusals.filter(Boolean)];
  }

  function refusedNames(clause) {
    const parts = clause.match(OPENING)[1].split(" ").filter(Boolean).slice(0, 6);
    const hyphenated = (clause.match(NAME) ?? []).filter((name) => name.includes("-"));
    return [...hyphenated, ...parts.map((_, n) => parts.slice(0, n + 1).join("-"))];
  }

  function parse(request) {
    const [wanted, refusals] = split(normalise(request.slice(0, N.LONGEST_REQUEST)));
    const weighted = (some) => new Map(some.map((term) => [term, weight(term)]));
    const found = terms(wanted);
    const phrases = neighbours(found).filter(([a, b]) => a !== b && !isUnspaced(a) && !isUnspaced(b));
    const weights = weighted([...found, ...phrases.map((pair) => pair.join(" "))]);
    const used = [...wanted.matchAll(USED)].filter(([, name, ending]) => name.includes("-") || ending);
    return {
      weights,
      refused: weighted(refusals.flatMap(terms).filter((term) => !weights.has(term))),
      named: new Set([...wanted.matchAll(SIGIL), ...used].map(([, name]) => name)),
      ruledOut: new Set(refusals.flatMap(refusedNames)),
    };
  }

  const isTelling = (term) => isPhrase(term) || (weight(term) >= N.PAIR && !general.has(term));
  return { parse, normalise, isUnspaced, isPhrase, isTelling };
};
