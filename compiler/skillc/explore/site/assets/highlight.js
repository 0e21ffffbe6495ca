// Colours comments, strings, keywords and numbers. Doing it here keeps `skillc site` several times faster.
"use strict";
{
  const LONGEST = 200_000;
  const HASH = /(?<!\S)#.*/;
  const SLASH = /(?<![:\w"'])\/\/.*|(?<![\w/.])\/\*[^]*?(?:\*\/|(?![^]))/;
  const QUOTED = /"(?:\\.|[^"\\\n])*"|(?<![\w&<])'(?:\\.|[^'\\\n])*'/;
  const NUMBER = /(?<![\w.-])\d[\d_]*(?:\.\d+)?(?![\w.-])/;
  const either = (...patterns) => new RegExp(patterns.map((one) => one.source).join("|"));
  const words = (text) => new RegExp(`(?<![\\w.$/-])(?:${text.trim().split(/\s+/).join("|")})(?![\\w-])`);
  const sql = "select from where insert into values update set delete create alter drop table index view join left inner on group order by having limit as and or not null with case when then else end union distinct primary key";

  const FAMILIES = {
    "python py python3": {
      comment: HASH,
      string: either(/"""[^]*?"""|'''[^]*?'''|\b[bfr]'[^'\n]*'/, QUOTED),
      keyword: words(`and as assert async await break class continue def del elif else except False finally for from if import in is
        lambda None not or pass raise return True try while with yield`),
    },
    "sh bash zsh shell console powershell ps1 pwsh dockerfile makefile make ruby rb r perl pl elixir ex": {
      comment: HASH,
      string: QUOTED,
      keyword: either(/\$\{?\w+\}?|^(?:FROM|RUN|COPY|CMD|ENV|ARG|WORKDIR|EXPOSE|ENTRYPOINT|USER)\b/,
        words("case cd class def do done echo elif else end esac exit export fi for foreach function if in local module param return set then while")),
    },
    "js javascript jsx mjs cjs ts typescript tsx java kotlin kt c h cpp c++ cs csharp c# go rust rs swift dart php scala groovy solidity proto protobuf bicep apex": {
      comment: SLASH,
      string: either(QUOTED, /`[^`]*`/),
      keyword: words(`abstract as async await break case catch class const continue default defer else enum export extends false
        finally fn for from fun func function if impl implements import in interface let match mut namespace new nil null override package
        private protected pub public return static struct switch this throw trait true try type use using val var void while`),
    },
    "yaml yml toml ini env properties hcl terraform tf graphql": {
      comment: HASH,
      string: QUOTED,
      keyword: /^[ \t]*(?:- )?[\w.-]+(?=:(?:\s|$)|[ \t]*=| ["{])|^\[.*\]$/,
    },
    "json jsonc json5 jsonl": { comment: SLASH, keyword: /"(?:\\.|[^"\\\n])*"(?=\s*:)/, string: QUOTED, number: words("true false null") },
    "html xml svg vue svelte xaml": { comment: /<!--[^]*?(?:-->|(?![^]))/, string: /(?<==)"[^"]*"/, keyword: /<\/?[\w:-]+|\/?>/ },
    "css scss less": { comment: SLASH, string: QUOTED, keyword: /[\w-]{1,60}(?=:\s)|@[\w-]+/ },
    "sql postgresql mysql": { comment: /--.*/, string: QUOTED, keyword: words(`${sql} ${sql.toUpperCase()}`) },
    "diff patch": { comment: /^@@.*/, string: /^\+.*/, keyword: /^-.*/ },
    "markdown md": { keyword: /^#+ .*/, string: /`[^`\n]+`/ },
  };

  for (const code of document.querySelectorAll("pre code[class^=language-]")) {
    const language = code.className.slice("language-".length).toLowerCase();
    const family = Object.entries(FAMILIES).find(([names]) => names.split(" ").includes(language))?.[1];
    const text = code.textContent;
    if (!family || text.length > LONGEST) continue;
    const kinds = { ...family, number: either(family.number ?? NUMBER, NUMBER) };
    const token = new RegExp(Object.entries(kinds).map(([kind, pattern]) => `(?<${kind}>${pattern.source})`).join("|"), "gm");
    const coloured = new DocumentFragment();
    let done = 0;
    for (const found of text.matchAll(token)) {
      const className = Object.keys(kinds).find((kind) => found.groups[kind]);
      coloured.append(text.slice(done, found.index), Object.assign(document.createElement("span"), { className, textContent: found[0] }));
      done = found.index + found[0].length;
    }
    code.replaceChildren(coloured, text.slice(done));
  }
}
