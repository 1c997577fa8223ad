#!/usr/bin/env node
import { existsSync, readdirSync, readFileSync } from "fs";
import { join } from "path";
import { pathToFileURL } from "url";

const RELATIVE_LINK = /\]\((?![a-z]+:|[#/])([^)\s]+)/gi;

function markdownFiles(folder) {
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) => {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) return markdownFiles(path);
    return path.endsWith(".md") ? [path] : [];
  });
}

function links(file) {
  return readFileSync(file, "utf8")
    .split("\n")
    .flatMap((text, index) =>
      [...text.matchAll(RELATIVE_LINK)].map(([, target]) => ({ file, line: index + 1, target })),
    );
}

const all = markdownFiles("docs").flatMap(links);
const broken = all.filter(({ file, target }) => !existsSync(new URL(target, pathToFileURL(file))));
for (const { file, line, target } of broken) console.log(`${file}:${line}: no ${target}`);
console.log(`${all.length} links, ${broken.length} broken`);
process.exitCode = broken.length ? 1 : 0;
