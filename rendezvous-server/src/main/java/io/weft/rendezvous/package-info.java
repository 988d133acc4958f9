/**
 * The server that registers nodes, routes their bootstrap messages and relays links.
 *
 * <p>{@link io.weft.rendezvous.Rendezvous} puts the parts together. Each line below has the class
 * to read first, and then its helpers.
 *
 * <ul>
 *   <li>New connections: {@code Reception}; {@code Acceptor}, {@code Lobby}, {@code Client}.
 *   <li>Nodes: {@code Session}; {@code Registry}, {@code Residents}, {@code Reservations}, {@code
 *       Post}.
 *   <li>Relayed links: {@code Relay}; {@code Pump}, {@code Legs}.
 *   <li>Other servers: {@code Federation}; {@code Uplink}, {@code PeerLink}, {@code Rivals}.
 *   <li>The grid's names: {@code Directory}; {@code Ledger}, {@code Fact}, {@code NewsVerifier},
 *       {@code ServerKeys}.
 *   <li>Limits: {@code Limit}; {@code Quota}, {@code Meter}, {@code Bandwidth}.
 *   <li>Revocation and expiry: {@code Bans}; {@code Clients}.
 *   <li>The status of the grid: {@code Census}; {@code Inquiries}.
 * </ul>
 */
@NullMarked
package io.weft.rendezvous;

import org.jspecify.annotations.NullMarked;
