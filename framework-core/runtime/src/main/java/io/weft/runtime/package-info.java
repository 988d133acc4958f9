/**
 * Nodes: the bootstrap channel, control channels and data connections. It names no component, and
 * finds them in the OSGi service registry.
 *
 * <p>{@code GridNode} puts the parts together. Each line below has the class to read first, and
 * then its helpers.
 *
 * <ul>
 *   <li>Components: {@code ComponentRegistry}; {@code Provider}, {@code Hosts}, {@code Shelf}.
 *   <li>The rendezvous: {@code BootstrapChannel}; {@code RendezvousDialler}, {@code Registration},
 *       {@code Heartbeat}.
 *   <li>Control channels: {@code ControlChannels}; {@code Introduction}, {@code Handshake}, {@code
 *       ControlChannel}, {@code ControlLoop}, {@code Pulse}.
 *   <li>One peer: {@code Remote}; {@code PeerProcess}, {@code Broker}, {@code Lifeline}.
 *   <li>Choosing a stack: {@code PathSelector}; {@code Errand}, {@code Lineup}, {@code Heat},
 *       {@code Race}, {@code PathMemory}.
 *   <li>Opening one: {@code Conversation}; {@code Signal}, {@code Plan}, {@code Layer}, {@code
 *       Admission}, {@code DataConnection}.
 *   <li>Branches: {@code Mount}; {@code Trunks}, {@code PathSlot}, {@code PathSearch}.
 *   <li>Revoked and renewed tickets: {@code Standing}; {@code TicketTalk}, {@code ServerTalk}.
 * </ul>
 */
@NullMarked
package io.weft.runtime;

import org.jspecify.annotations.NullMarked;
