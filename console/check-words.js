// Fails if a language lacks a message, a message is never shown, or a page has words in its source.
import { readdirSync, readFileSync } from "node:fs";
import { IntlMessageFormat } from "intl-messageformat";
import ts from "typescript";

/** Keys that the source does not spell out. */
const LOOKED_UP = /^(codes\.|reasons\.|server\.|common\.languageName$)/;
const SHOWS_A_CODE = ["wordsFor", "codeBadge"];
/** A capitalised word, alone or at the head of a sentence. */
const PROSE = /^\p{Lu}\p{Ll}+(?:$|[ ,.:?…])/u;
/** Names, and what only programs read. */
const NOT_PROSE =
  /^(Flagfall|Android|Bearer |Enter|Escape|Tab|Arrow|Ctrl .*|Date|Polygon|Stop|The tile will .*)$/;

const faults = [];

function messagesOf(file) {
  const parts = Object.entries(JSON.parse(readFileSync(`src/words/${file}`, "utf8")));
  return new Map(
    parts.flatMap(([part, texts]) => Object.entries(texts).map(([name, text]) => [`${part}.${name}`, text])),
  );
}

function argumentsIn(elements) {
  const LITERAL = 0;
  return elements.flatMap(({ type, value, options = {} }) => [
    ...(type !== LITERAL && value ? [value] : []),
    ...Object.values(options).flatMap((option) => argumentsIn(option.value)),
  ]);
}

const argumentsOf = (text) =>
  argumentsIn(new IntlMessageFormat(text, "en", {}, { ignoreTag: true }).getAst());

function checkLanguage(file, english) {
  const messages = messagesOf(file);
  for (const key of english.keys()) if (!messages.get(key)) faults.push(`${file} lacks ${key}`);
  for (const [key, text] of messages) {
    try {
      if (!english.has(key)) throw new Error("it is not in en.json");
      const given = [...argumentsOf(english.get(key)), ...(key.startsWith("reasons.") ? ["detail"] : [])];
      const unknown = argumentsOf(text).find((name) => !given.includes(name));
      if (unknown) throw new Error(`the English has no {${unknown}}`);
    } catch (error) {
      faults.push(`${file}, ${key}: ${error.message}`);
    }
  }
}

function checkSource(english) {
  const { config } = ts.readConfigFile("tsconfig.json", ts.sys.readFile);
  const { fileNames, options } = ts.parseJsonConfigFileContent(config, ts.sys, ".");
  const program = ts.createProgram(fileNames, options);
  const checker = program.getTypeChecker();
  const unused = new Set([...english.keys()].filter((key) => !LOOKED_UP.test(key)));

  /** Every string that an expression can be, as far as its type tells. */
  function valuesOf(node) {
    const type = checker.getTypeAtLocation(node);
    return (type.isUnion() ? type.types : [type]).flatMap((each) =>
      each.isStringLiteral() ? each.value : [],
    );
  }

  /** The pages compare a string that has a type of literals, and never show it. */
  function isProse(node) {
    if (!PROSE.test(node.text) || NOT_PROSE.test(node.text)) return false;
    const { parent } = node;
    if (ts.isLiteralTypeNode(parent) || ts.isCaseClause(parent)) return false;
    if (parent.operatorToken?.getText().endsWith("==")) return false;
    const wanted = ts.isStringLiteral(node) && checker.getContextualType(node);
    return !wanted || !(wanted.isUnion() ? wanted.types : [wanted]).some((each) => each.value === node.text);
  }

  function visit(node) {
    const file = node.getSourceFile();
    const report = (fault) =>
      faults.push(
        `${file.fileName}:${file.getLineAndCharacterOfPosition(node.getStart()).line + 1}: ${fault}`,
      );
    if (ts.isStringLiteralLike(node) || ts.isTemplateHead(node)) {
      unused.delete(node.text);
      if (isProse(node)) report(`"${node.text}" belongs in src/words`);
    } else if (ts.isTemplateExpression(node)) {
      for (const key of valuesOf(node)) unused.delete(key);
    } else if (ts.isCallExpression(node) && SHOWS_A_CODE.includes(node.expression.getText())) {
      for (const code of valuesOf(node.arguments[0])) {
        if (!english.has(`codes.${code}`) && !/^$|_UNSPECIFIED$/.test(code))
          report(`en.json lacks codes.${code}`);
      }
    }
    ts.forEachChild(node, visit);
  }

  for (const name of fileNames) if (!name.endsWith("/types.ts")) visit(program.getSourceFile(name));
  for (const key of unused) faults.push(`No page shows ${key}`);
}

const english = messagesOf("en.json");
for (const file of readdirSync("src/words")) checkLanguage(file, english);
checkSource(english);
for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
