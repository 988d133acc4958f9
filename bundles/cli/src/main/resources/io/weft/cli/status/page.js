// Fetches status.json again and again, and shows it. Names only ever become text nodes.

import {drawMap} from './map.js';

const REFRESH_MS = 2000;
const TIMEOUT_MS = 30000;
const MOST_ROWS = 50;
const KINDS = {
  local: 'same host',
  fabric: 'fast fabric',
  direct: 'direct',
  other: 'plug-in',
  gateway: 'proxy or SSH',
  relay: 'relay',
};

const byId = id => document.getElementById(id);
const plural = (count, noun) => count === 1 ? noun : noun + 's';

let status = null;
let drawn = '';

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), {className});
  made.append(...children);
  return made;
}

const row = (className, ...cells) => element('tr', className, ...cells.map(cell => element('td', '', cell)));

function nodeButton(name) {
  const button = element('button', '', name);
  button.dataset.filter = name;
  return button;
}

/** Returns the pairs and nodes that have every word of the filter. A node's name means it alone. */
function filtered() {
  const names = new Set(status.nodes.map(node => node.name));
  const words = byId('filter').value.toLowerCase().split(/\s+/).filter(Boolean);
  const matches = texts => words.every(word =>
    texts.some(text => names.has(word) ? text === word : text.toLowerCase().includes(word)));
  return {
    pairs: status.pairs.filter(pair =>
      matches([...pair.nodes, pair.path, KINDS[pair.path], pair.assembly, ...pair.connections.map(one => one.service ?? '')])),
    nodes: status.nodes.filter(node => matches([node.name, node.address])),
  };
}

function showSummary() {
  const counts = Map.groupBy(status.pairs, pair => pair.path);
  const relayed = counts.get('relay')?.length ?? 0;
  const tile = (count, text, className = '') =>
    element('li', className, element('b', '', count.toLocaleString()), text);
  const counted = (count, noun) => tile(count, plural(count, noun));
  byId('tiles').replaceChildren(
    counted(new Set(status.nodes.map(node => node.site)).size, 'site'),
    counted(status.nodes.length, 'node'),
    ...status.servers.length ? [counted(status.servers.length, 'server')] : [],
    counted(status.pairs.length, 'pair'),
    tile(relayed, 'on the relay', relayed ? 'relay' : ''));
  byId('legend').replaceChildren(
    ...Object.entries(KINDS).filter(([kind]) => counts.has(kind)).map(([kind, text]) =>
      element('li', kind, `${text} ${counts.get(kind).length.toLocaleString()}`)),
    ...status.links.length ? [element('li', 'federation', `federation ${status.links.length}`)] : []);
  byId('alerts').replaceChildren(
    ...[status.trouble, ...status.peers_down.map(peer => `The link to the rendezvous at ${peer} is down.`)]
      .filter(Boolean).map(text => element('li', '', text)));
}

function showTable(id, shown, total, toRow, remark = '') {
  byId(id).replaceChildren(...shown.slice(0, MOST_ROWS).map(toRow));
  const listed = Math.min(shown.length, MOST_ROWS);
  const advice = listed < shown.length ? '; filter to see others' : '';
  byId(id + '-note').textContent = (listed < total ? `${listed} of ${total}${advice}` : total) + remark;
}

function pairRow(pair) {
  const connections = pair.connections.map(one => element('div', '',
    element('span', 'service', one.service),
    element('small', '',
      ` at ${one.to}`,
      one.count > 1 ? ` ×${one.count}` : '',
      one.assembly === pair.assembly ? '' : ` over ${one.assembly}`)));
  return row(pair.path, KINDS[pair.path], ...pair.nodes.map(nodeButton), pair.assembly,
    connections.length ? element('div', '', ...connections) : element('small', '', 'none: only the control channel'));
}

function showNodes(nodes) {
  const peers = Map.groupBy(status.pairs.flatMap(pair => pair.nodes), name => name);
  const servers = new Map(status.servers.map(server => [server.id, server.site === '*' ? server.address : `${server.site} ${server.address}`]));
  const silent = status.servers.length ? status.nodes.filter(node => !node.reported).length : 0;
  const peersOf = node => {
    const count = peers.get(node.name)?.length ?? 0;
    return node.reported && !node.omitted ? count : count ? `${count} or more` : 'not known';
  };
  showTable('nodes', nodes, status.nodes.length,
    node => row('', nodeButton(node.name), node.address, servers.get(node.server) ?? '',
      new Date(node.since).toLocaleString(), peersOf(node)),
    silent ? ` · ${silent} with no report, hollow on the map` : '');
}

/** Draws only after a change, so that a tooltip or selected text stays. */
function show() {
  const facts = byId('filter').value + JSON.stringify(status, (key, value) =>
    key === 'time' || key === 'reported_by' ? undefined : key === 'reported' ? Boolean(value) : value);
  if (!status || facts === drawn) {
    return;
  }
  drawn = facts;
  const shown = filtered();
  byId('name').textContent = status.name;
  document.title = 'Weft ' + status.name;
  showSummary();
  drawMap(byId('map'), status, shown);
  showTable('pairs', shown.pairs, status.pairs.length, pairRow);
  showNodes(shown.nodes);
}

async function refresh() {
  try {
    // A relative address would inherit a user and password, which fetch refuses.
    const address = new URL('status.json', location.origin + location.pathname);
    const answer = await fetch(address, {signal: AbortSignal.timeout(TIMEOUT_MS)});
    if (!answer.ok) {
      throw new Error('HTTP status ' + answer.status);
    }
    status = await answer.json();
    show();
    byId('state').textContent = 'live';
    document.body.className = '';
  } catch (failure) {
    const since = status ? ` since ${new Date(status.time).toLocaleTimeString()}` : '';
    byId('state').textContent = `no answer${since}: ${failure.message}`;
    document.body.className = 'stale';
  }
}

/** Each request makes the server query the nodes, so a hidden tab does not poll. */
async function poll() {
  if (!document.hidden || !status) {
    await refresh();
  }
  setTimeout(poll, REFRESH_MS);
}

byId('filter').addEventListener('input', show);
document.addEventListener('click', ({target}) => {
  const wanted = target.dataset.filter ?? (target.id === 'map' ? '' : null);
  if (wanted !== null) {
    byId('filter').value = byId('filter').value === wanted ? '' : wanted;
    show();
  }
});
poll();
