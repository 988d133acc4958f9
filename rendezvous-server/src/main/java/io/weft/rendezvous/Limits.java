package io.weft.rendezvous;

import java.time.Duration;

/**
 * The bounds of one rendezvous.
 *
 * @param handshakes connections that have yet to send their first message
 * @param handshake how long they have for that
 * @param nodes nodes that hold or claim a name
 * @param probe how long the holder of a name has to answer when another claims it
 * @param silence after how long a silent node is dropped: four of its pings
 * @param queueBytes what may wait for one node
 * @param relayedLinks relayed links, whether joined or waiting for their second end
 * @param relayWait how long one end waits for the other
 */
record Limits(
    int handshakes,
    Duration handshake,
    int nodes,
    Duration probe,
    Duration silence,
    int queueBytes,
    int relayedLinks,
    Duration relayWait) {
  static final Limits DEFAULT =
      new Limits(
          1024,
          Duration.ofSeconds(10),
          16_384,
          Duration.ofSeconds(2),
          Duration.ofSeconds(60),
          1 << 20,
          2048,
          Duration.ofSeconds(30));
}
