// Draws the map. Names only ever become text nodes.

import {WIDTH, distance, layOut} from './layout.js';

/** Pairs come worst first, so those that matter are among these. */
const MOST_LINES = 1500;
const MOST_NAMES = 24;

function shape(tag, attributes, ...children) {
  const element = document.createElementNS('http://www.w3.org/2000/svg', tag);
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, value));
  element.append(...children);
  return element;
}

const tip = text => shape('title', {}, text);
const line = (a, b, kind) => shape('line', {class: kind, x1: a.x, y1: a.y, x2: b.x, y2: b.y});
const label = (x, y, kind, ...text) => shape('text', {class: kind, x, y}, ...text);
const shorten = text => text.length > 22 ? text.slice(0, 21) + '…' : text;

const serverName = server => server.site && server.site !== '*' ? `${server.site} server` : server.address;

/** Draws all of `status`, and dims the nodes and leaves out the pairs that are not `shown`. */
export function drawMap(svg, status, shown) {
  const {height, sites, nodes, servers} = layOut(status);
  const pairs = shown.pairs.filter(pair => pair.nodes.every(name => nodes.has(name)));
  const relayed = new Set(pairs.filter(pair => pair.path === 'relay').flatMap(pair => pair.nodes));
  const inFocus = new Set([...shown.nodes.map(node => node.name), ...pairs.flatMap(pair => pair.nodes)]);
  const places = [...nodes.values()];

  svg.setAttribute('viewBox', `0 0 ${WIDTH} ${height}`);
  svg.replaceChildren(...[
    [...servers.values()].flatMap(at => at.served.map(site => line(at, site, 'home'))),
    status.links.map(([a, b]) => line(servers.get(a), servers.get(b), 'federation')),
    sites.map(site =>
      shape('circle', {class: 'site', cx: site.x, cy: site.y, r: site.r, 'data-filter': '.' + site.name})),
    pairs.slice(0, MOST_LINES).reverse().map(pair =>
      drawPair(pair, course(pair, nodes, servers, status.links, height), pairs.length)),
    places.map(place => drawNode(place, relayed, inFocus, servers.size > 0)),
    [...servers.values()].flatMap(drawServer),
    sites.map(site => nameSite(site, height)),
    nameNodes(places, relayed, inFocus),
    sites.length ? [] : [label(WIDTH / 2, 72, '', 'No node has joined.')],
  ].map(layer => layer.reduce((group, child) => (group.append(child), group), shape('g', {}))));
}

/** A relayed pair's line goes through its servers, as its bytes do. Any other bends clear of them. */
function course(pair, nodes, servers, links, height) {
  const [a, b] = pair.nodes.map(name => nodes.get(name));
  if (pair.path === 'relay' && servers.size) {
    const stops = [a, ...way(a.node.server, b.node.server, links).map(id => servers.get(id)), b];
    return 'M' + stops.filter(Boolean).map(stop => `${stop.x} ${stop.y}`).join('L');
  }
  const middle = {x: (a.x + b.x) / 2, y: (a.y + b.y) / 2};
  const side = {x: (b.y - a.y) / distance(a, b), y: (a.x - b.x) / distance(a, b)};
  const outwards = Math.sign(side.x * (middle.x - WIDTH / 2) + side.y * (middle.y - height / 2)) || 1;
  const bend = outwards * Math.min(200, distance(a, b) * (a.site === b.site ? 0.1 : 0.2));
  const y = Math.min(height, Math.max(0, middle.y + bend * side.y));
  return `M${a.x} ${a.y}Q${middle.x + bend * side.x} ${y} ${b.x} ${b.y}`;
}

/** Returns the servers on a shortest way between two. */
function way(from, to, links) {
  const ways = new Map([[from, [from]]]);
  for (const [server, soFar] of ways) {
    for (const next of links.filter(ends => ends.includes(server)).flat()) {
      if (!ways.has(next)) {
        ways.set(next, [...soFar, next]);
      }
    }
  }
  return ways.get(to) ?? [from, to];
}

/** The more lines there are, the fainter are all but the relayed ones. */
function drawPair(pair, d, count) {
  const strength = pair.path === 'relay' ? 1 : Math.max(0.15, Math.min(1, 6 / Math.sqrt(count)));
  return shape(
    'path',
    {class: 'pair ' + pair.path, d, 'stroke-width': 0.6 + 1.8 * strength, 'stroke-opacity': strength},
    tip(`${pair.nodes.join(' and ')}: ${pair.assembly}`));
}

function drawNode({node, x, y, r}, relayed, inFocus, expectsReport) {
  const silent = expectsReport && !node.reported;
  const kind = relayed.has(node.name) ? 'relay' : silent ? 'silent' : '';
  return shape(
    'circle',
    {
      class: `node ${kind} ${inFocus.has(node.name) ? '' : 'dim'}`,
      cx: x,
      cy: y,
      r: kind === 'relay' ? Math.max(r, 5.5) : r,
      'stroke-width': Math.min(1.2, r / 3),
      'data-filter': node.name,
    },
    tip(`${node.name} at ${node.address}${silent ? '; it has not reported its paths' : ''}`));
}

function drawServer({server, x, y}) {
  return [
    shape(
      'rect',
      {class: server.self ? 'server self' : 'server', x: x - 11, y: y - 11, width: 22, height: 22, rx: 5},
      tip(`${server.self ? 'this' : 'the'} rendezvous at ${server.address}`)),
    label(x, y + 27, '', shorten(serverName(server))),
  ];
}

function nameSite(site, height) {
  const y = site.y > height / 2 + 1 ? site.y + site.r + 19 : site.y - site.r - 9;
  return label(site.x, y, 'site-name', shorten(site.name), shape('tspan', {dx: 6}, site.members.length));
}

/** Names the nodes that have room, and a few that matter, unless a name would cover another. */
function nameNodes(places, relayed, inFocus) {
  const matters = ({node}) => relayed.has(node.name) || (inFocus.size <= MOST_NAMES && inFocus.has(node.name));
  const named = [];
  for (const place of [...places.filter(matters).slice(0, MOST_NAMES), ...places.filter(p => p.named)]) {
    const text = shorten(place.node.name.split('.')[0]);
    const covers = other => Math.abs(other.place.y - place.y) < 13 &&
      Math.abs(other.place.x - place.x) < 4 * (text.length + other.text.length);
    if (!named.some(covers)) {
      named.push({place, text});
    }
  }
  return named.map(({place: {node, x, y, r}, text}) =>
    label(x, y + Math.max(r, 5) + 13,
      `node-name ${relayed.has(node.name) ? 'relay' : ''} ${inFocus.has(node.name) ? '' : 'dim'}`, text));
}
