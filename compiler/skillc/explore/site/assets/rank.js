// Ranks as `explore/routing/index.py` and `ranker.py` do, from their exported index and weights.
// `loadShard` gives a promise of some terms' postings; an index that has its own needs none.
"use strict";
window.skillcRanker = (language, index, loadShard) => {
  const N = language.numbers;
  const { parse, isUnspaced, isPhrase, isTelling } = window.skillcReader(language);
  const synonyms = new Map(Object.entries(language.synonyms));
  const postings = new Map(Object.entries(index.postings ?? {}));
  const [shards, hits] = [new Map(), new Map()];
  const sum = (numbers) => [...numbers].reduce((total, one) => total + one, 0);
  const add = (totals, key, amount) => totals.set(key, (totals.get(key) ?? 0) + amount);
  const saturate = (amount) => (amount * (N.SATURATION + 1)) / (amount + N.SATURATION);

  async function fetchPostings(term) {
    if (index.postings) return;
    const number = sum([...term].slice(0, 3).map((letter, place) => letter.codePointAt(0) * 31 ** place)) % index.shards;
    if (!shards.has(number)) shards.set(number, loadShard(number).catch((error) => { shards.delete(number); throw error; }));
    const shard = await shards.get(number);
    if (Object.hasOwn(shard, term)) postings.set(term, shard[term]);
  }

  function rarityOf(spread) {
    const size = index.documents.length + N.UNSEEN + 1;
    return (Math.log(size / (Math.max(spread, 1) + 0.5)) / Math.log(size / 1.5)) ** N.RARITY_EFFECT;
  }

  // Adds what a term amounts to in each document: in its body, or in its other fields.
  function amountsOf(term, inBody, amounts = new Map()) {
    for (const [field, found] of Object.entries(postings.get(term) ?? {})) {
      if ((field === "body") !== inBody) continue;
      const scales = index.scales[field][Number(isUnspaced(term))];
      for (const posting of found) {
        const [document, count] = [posting >> 8, posting & 255];
        const scale = scales[document];
        add(amounts, document, inBody ? Math.min(count * scale, N.MOST_BODY) : Math.min(count, N.MOST_REPEATS) * scale);
      }
    }
    return amounts;
  }

  function relativesOf(term) {
    const found = (synonyms.get(term) ?? []).map((other) => [other, N.SYNONYM]);
    if (term.length < N.SHORTEST_RELATIVE || !/^\p{L}+$/u.test(term)) return found;
    const start = term.slice(0, N.SHORTEST_RELATIVE);
    for (const other of index.stems.filter((stem) => stem !== term && stem.includes(start))) {
      const shared = other.includes(term) ? term.length : [...term].findIndex((letter, n) => letter !== other[n]);
      if (shared >= Math.max(Math.min(term.length, other.length) - 1, N.SHORTEST_RELATIVE)) {
        found.push([other, (N.RELATIVE * shared) / Math.max(term.length, other.length)]);
      }
    }
    return found;
  }

  async function lookUp(term) {
    const relatives = relativesOf(term);
    await Promise.all([term, ...relatives.map(([other]) => other)].map(fetchPostings));
    const amounts = amountsOf(term, false);
    const stated = new Set(amounts.keys());
    amountsOf(term, true, amounts);
    const rarity = rarityOf(sum([...amounts.values()].map((amount) => Math.min(amount / N.WHOLE_MENTION, 1))));
    const strength = new Map([...amounts].map(([document, amount]) => [document, saturate(amount)]));
    for (const [other, likeness] of relatives) {
      const related = amountsOf(other, false);
      const share = likeness * Math.min(rarityOf(related.size) / rarity, 1);
      for (const [document, amount] of related) {
        strength.set(document, Math.max(share * saturate(amount), strength.get(document) ?? 0));
      }
    }
    hits.set(term, { rarity, strength, stated });
  }

  // The points that some weighted terms give one document.
  const points = (weights, document) =>
    sum(weights.map(([term, weight]) => weight * hits.get(term).rarity * (hits.get(term).strength.get(document) ?? 0)));

  function exclusionFactor(query, document, own, excluded) {
    const shared = Object.entries(excluded).filter(([term]) => query.weights.has(term));
    if (!shared.length) return 1;
    const likeness = sum(shared.map(([, weight]) => weight)) ** 2 / (sum(Object.values(excluded)) * sum(query.weights.values()));
    const foreign = shared.filter(([term, weight]) => !isPhrase(term) && weight > N.EXCLUDING_WEIGHT && !hits.get(term).stated.has(document));
    const against = sum(foreign.map(([term, weight]) => weight * hits.get(term).rarity));
    if (!against && likeness < N.SAME_AS_EXCLUDED) return 1;
    return (own / (own + N.EXCLUDED * against)) * (1 - N.SAME_AS_EXCLUDED * likeness);
  }

  function discount(query, document, matched) {
    const { stuffing, exclusions } = index.documents[document];
    const own = matched + N.LEAST_POINTS;
    const refused = [...query.refused].filter(([term]) => hits.get(term).stated.has(document) && isTelling(term));
    const excluded = Math.min(1, ...exclusions.map((one) => exclusionFactor(query, document, own, one)));
    return stuffing * (own / (own + N.REFUSED * points(refused, document))) * excluded;
  }

  // Whether the evidence for a document is more than chance would give.
  function fits(query, document) {
    const weights = [...query.weights];
    const matched = points(weights, document);
    const telling = weights.filter(([term]) => isTelling(term));
    const evidence = telling.some(([term]) => !isPhrase(term)) ? Math.min(matched, N.OTHER_EVIDENCE * points(telling, document)) : matched;
    let [whole, foreign] = [0, 0];
    for (const [term, weight] of weights.filter(([one]) => !isPhrase(one))) {
      const { rarity, strength } = hits.get(term);
      const share = isUnspaced(term) ? weight / 2 : weight;
      whole += share * rarity;
      foreign += share * (1 - Math.min([...strength.values()].reduce((a, b) => Math.max(a, b), 0), 1));
    }
    const chance = N.CHANCE * index.vocabulary ** N.CHANCE_GROWTH * Math.sqrt(1 + foreign);
    const needed = Math.max(Math.min(chance, N.MOST_NEEDED * whole), N.LEAST_NEEDED);
    return query.named.has(index.documents[document].name) || evidence * discount(query, document, matched) >= needed;
  }

  // Each document that matches at all, best first.
  return async (request) => {
    const query = parse(request);
    await Promise.all([...query.weights.keys(), ...query.refused.keys()].filter((term) => !hits.has(term)).map(lookUp));
    const matched = new Map();
    for (const [term, weight] of query.weights) {
      const { rarity, strength } = hits.get(term);
      strength.forEach((amount, document) => add(matched, document, weight * rarity * amount));
    }
    index.documents.forEach((one, document) => query.named.has(one?.name) && add(matched, document, 0));
    const results = [...matched].map(([document, own]) => {
      const { name } = index.documents[document];
      const score = (own + (query.named.has(name) ? N.NAMED : 0)) * discount(query, document, own);
      return { name, score, fits: () => fits(query, document) };
    });
    return results.filter(({ name }) => !query.ruledOut.has(name)).sort((a, b) => b.score - a.score || (a.name < b.name ? -1 : 1));
  };
};
