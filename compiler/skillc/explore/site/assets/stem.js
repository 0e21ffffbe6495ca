// The English (Porter2) stemming algorithm, which the router's index was made with.
"use strict";
window.skillcStem = (() => {
  const pairs = (text) => text.trim().split(/\s+/).map((pair) => pair.split(">"));
  const longestFirst = (text) => pairs(text).sort(([a], [b]) => b.length - a.length);
  const IRREGULAR = new Map(pairs(`skis>ski skies>sky idly>idl gently>gentl ugly>ugli early>earli only>onli singly>singl
    sky>sky news>news howe>howe atlas>atlas cosmos>cosmos bias>bias andes>andes`));
  const DERIVED = longestFirst(`tional>tion enci>ence anci>ance abli>able entli>ent izer>ize ization>ize ational>ate
    ation>ate ator>ate alism>al aliti>al alli>al fulness>ful ousli>ous ousness>ous iveness>ive iviti>ive biliti>ble
    bli>ble ogist>og ogi>og fulli>ful lessli>less li>`);
  const ADJECTIVAL = longestFirst("tional>tion ational>ate alize>al icate>ic iciti>ic ical>ic ful> ness> ative>");
  const RESIDUAL = longestFirst("al> ance> ence> er> ic> able> ible> ant> ement> ment> ent> ism> ate> iti> ous> ive> ize> ion>");
  const ONLY_AFTER = { ogi: /l$/, li: /[cdeghkmnrt]$/, ion: /[st]$/ };
  const VOWEL = /[aeiouy]/;
  const SHORT_SYLLABLE = /[^aeiouy][aeiouy][^aeiouywxY]$|^[aeiouy][^aeiouy]$|past$/;

  // Where the part starts that follows the first vowel and consonant after `start`.
  function region(word, start) {
    const at = word.slice(start).search(/[aeiouy][^aeiouy]/);
    return at < 0 ? word.length : start + at + 2;
  }

  function withoutPlural(word) {
    if (word.endsWith("sses")) return word.slice(0, -2);
    if (/ie[ds]$/.test(word)) return word.slice(0, word.length > 4 ? -2 : -1);
    return /[^us]s$/.test(word) && VOWEL.test(word.slice(0, -2)) ? word.slice(0, -1) : word;
  }

  function withoutTense(word, first) {
    const [, rest, ending] = word.match(/^(.*?)(eedly|eed|ingly|edly|ing|ed)$/) ?? [];
    if (!ending) return word;
    if (ending.startsWith("eed")) return rest.length >= first && !/^(proc|exc|succ)$/.test(rest) ? `${rest}ee` : word;
    if (ending === "ing" && /^[^aeiouy]y$/.test(rest)) return `${rest[0]}ie`;
    if (!VOWEL.test(rest) || (ending === "ing" && /^(inn|out|cann|herr|earr|even)$/.test(rest))) return word;
    if (/(at|bl|iz)$/.test(rest)) return `${rest}e`;
    if (/([bdfgmnprt])\1$/.test(rest)) return /^[aeo]..$/.test(rest) ? rest : rest.slice(0, -1);
    return rest.length === first && SHORT_SYLLABLE.test(rest) ? `${rest}e` : rest;
  }

  // Only the longest ending counts, and only if it lies past `least`.
  function replaced(word, table, least) {
    const [ending, replacement] = table.find(([one]) => word.endsWith(one)) ?? [];
    if (!ending) return word;
    const rest = word.slice(0, -ending.length);
    return rest.length >= least && (ONLY_AFTER[ending]?.test(rest) ?? true) ? rest + replacement : word;
  }

  return (given) => {
    if (IRREGULAR.has(given) || given.length < 3) return IRREGULAR.get(given) ?? given;
    let word = given.replace(/^y/, "Y").replace(/([aeiouy])y/g, "$1Y"); // a consonant there
    const first = word.match(/^(gener|commun|arsen|past|univers|later|emerg|organ|inter)/)?.[0].length ?? region(word, 0);
    const second = region(word, first);
    word = withoutTense(withoutPlural(word), first).replace(/(?<=.[^aeiouy])[yY]$/, "i");
    word = replaced(word, DERIVED, first);
    word = replaced(word, ADJECTIVAL, word.endsWith("ative") ? second : first);
    word = replaced(word, RESIDUAL, second);
    const rest = word.slice(0, -1);
    const isSilent = word.endsWith("e") && (rest.length >= second || (rest.length >= first && !SHORT_SYLLABLE.test(rest)));
    return (isSilent || (word.endsWith("ll") && rest.length >= second) ? rest : word).replaceAll("Y", "y");
  };
})();
