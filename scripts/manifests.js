// Derives the packaged manifests from vss-extension.json and task/*/task.json.
'use strict';

const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');

const FRIENDLY_NAME_LIMIT = 40;

function readTasks(root) {
  const files = fs.readdirSync(path.join(root, 'task')).sort()
    .map((name) => path.join(root, 'task', name, 'task.json'));
  const tasks = files.filter((file) => fs.existsSync(file)).map((file) => JSON.parse(fs.readFileSync(file, 'utf8')));
  if (tasks.length === 0) throw new Error('There is no task/*/task.json.');
  return tasks;
}

// A version 5 UUID, as in RFC 9562.
function derivedGuid(namespace, name) {
  const bytes = createHash('sha1').update(namespace.replaceAll('-', ''), 'hex').update(name).digest();
  bytes[6] = (bytes[6] & 0x0f) | 0x50;
  bytes[8] = (bytes[8] & 0x3f) | 0x80;
  return bytes.toString('hex', 0, 16).replace(/(.{8})(.{4})(.{4})(.{4})/, '$1-$2-$3-$4-');
}

function check(name, value, pattern, expected) {
  if (!pattern.test(value)) throw new Error(`${name} is "${value}". Give ${expected}.`);
}

// Returns the extension's manifest, less its files, and each task's under its original name.
function derive(base, tasks, options) {
  const publisher = options.publisher || base.publisher;
  const version = options.version || base.version;
  const suffix = options.suffix || '';
  check('PUBLISHER', publisher, /^[a-z0-9][a-z0-9_-]*$/i, "the publisher's Marketplace id, not its display name");
  check('SUFFIX', suffix, /^[a-z0-9-]{0,20}$/i, 'at most 20 letters, digits or hyphens');
  check('VERSION', version, /^\d{1,6}\.\d{1,3}\.\d{1,9}$/, 'three numbers, such as 1.2.3, the second below 1000');

  // A task's GUID may belong to only one extension in the whole Marketplace, which ignores case.
  const owner = `${publisher}/${suffix}`.toLowerCase();
  const isOriginal = owner === `${base.publisher}/`.toLowerCase();
  const label = suffix && ` (${suffix})`;
  const [major, minor, patch] = version.split('.').map(Number);

  const packaged = new Map(tasks.map((task) => [task.name, {
    ...task,
    id: isOriginal ? task.id : derivedGuid(task.id, owner),
    name: task.name + suffix,
    friendlyName: task.friendlyName.slice(0, FRIENDLY_NAME_LIMIT - label.length).trimEnd() + label,
    // Pipelines name the major version. The rest must rise with each release, or agents keep their old copy.
    version: { Major: task.version.Major, Minor: major * 1000 + minor, Patch: patch },
  }]));
  const extension = {
    ...base,
    publisher,
    version,
    id: suffix ? `${base.id}-${suffix.toLowerCase()}` : base.id,
    name: base.name + label,
    contributions: tasks.map(({ name }) => ({
      id: name,
      type: 'ms.vss-distributed-task.task',
      targets: ['ms.vss-distributed-task.tasks'],
      properties: { name },
    })),
  };
  return { extension, tasks: packaged };
}

module.exports = { derive, derivedGuid, readTasks };
