// Gathers the licences of all that is linked into the binaries.
'use strict';

const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');

const LICENCE_FILE = /(^|[-_.])(licen[cs]e|copying|notice|patents)([-_.]|$)/i;
const RULE = '='.repeat(80);

function go(args, env) {
  const options = { cwd: path.join(__dirname, '..'), env: { ...process.env, ...env }, encoding: 'utf8' };
  return execFileSync('go', args, options).trim();
}

function licenceFiles(folder) {
  return fs.readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && LICENCE_FILE.test(entry.name) && !entry.name.endsWith('.go'))
    .map(({ name }) => path.join(folder, name));
}

// Returns each module's name, root and licence files. A package may have a licence of its own.
function linkedModules(targets) {
  const format = '{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}}\t{{.Dir}}\t{{$.Dir}}{{end}}{{end}}';
  const lines = targets.flatMap(({ goos, goarch }) =>
    go(['list', '-deps', '-f', format, './cmd/adoagent'], { CGO_ENABLED: '0', GOOS: goos, GOARCH: goarch })
      .split(/\r?\n/));
  const modules = new Map();
  for (const line of [...new Set(lines)].sort()) {
    const [name, root, packageFolder] = line.split('\t');
    const files = modules.get(name)?.files ?? [];
    for (let folder = packageFolder; folder.startsWith(root); folder = path.dirname(folder)) {
      files.push(...licenceFiles(folder));
    }
    modules.set(name, { name, root, files });
  }
  // Some distributions move Go's licence elsewhere. Its x/ modules carry the same one.
  const sys = [...modules.values()].find(({ name }) => name.startsWith('golang.org/x/sys@'));
  const root = [go(['env', 'GOROOT']), sys?.root].find((folder) => licenceFiles(folder).length > 0);
  const name = `The Go runtime and standard library, ${go(['env', 'GOVERSION'])}`;
  return [{ name, root, files: licenceFiles(root) }, ...modules.values()];
}

function section({ name, root, files }) {
  if (files.length === 0) throw new Error(`${name} has no licence file in ${root}. Find its terms before shipping it.`);
  const texts = [...new Set(files)].sort().map((file) =>
    `--- ${path.relative(root, file).replaceAll(path.sep, '/')} ---\n\n${fs.readFileSync(file, 'utf8').trimEnd()}`);
  const source = texts.some((text) => text.includes('Mozilla Public License'))
    ? ['This module is used unchanged, and is wholly or partly under the Mozilla Public License.\n'
      + `Its source is the Go module ${name}; "go mod download" fetches it.`]
    : [];
  return [`${RULE}\n${name}\n${RULE}`, ...source, ...texts].join('\n\n');
}

function render(modules) {
  return `${['adoagent contains the following third-party software.', ...modules.map(section)].join('\n\n')}\n`;
}

module.exports = { linkedModules, render };
