package io.weft.bootstrap;

import io.weft.NodeName;
import io.weft.PeerPath;
import io.weft.trust.Renewal;
import java.net.Inet4Address;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ProtocolException;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.OptionalLong;

/**
 * One frame on a TLS link to the rendezvous. A client's request is {@link Register}, {@link
 * JoinRelay}, {@link Observe}, {@link ListRevocations} or {@link Revoked}, and only {@link
 * Identify} may precede it. Arrays are not copied, and {@code equals} does not look into them.
 */
@SuppressWarnings("ArrayRecordComponent") // Opaque bytes that are only passed on.
public sealed interface BootstrapMessage {
  /** The version of this protocol, which a client's first message carries. */
  int VERSION = 3;

  /** The largest payload of a {@link Route}. */
  int MAX_PAYLOAD_BYTES = 32 * 1024;

  /** The longest pattern of a {@link ListNodes}. */
  int MAX_PATTERN_CHARS = 255;

  /** The size of the token of a {@link JoinRelay}. */
  int TOKEN_BYTES = 32;

  /** Returns the bytes of the message, without a frame. */
  default byte[] encode() {
    return BootstrapCodec.encode(this).toBytes();
  }

  /**
   * Reads a message. One of a type that a later version added is {@link Unknown}.
   *
   * @throws ProtocolException if it is malformed, or opens another version of the protocol
   */
  static BootstrapMessage decode(byte[] message) throws ProtocolException {
    return BootstrapCodec.decode(message);
  }

  /**
   * A node asks for a name. The answer is {@link Registered} or {@link Refused}.
   *
   * @param attempt how often this process has asked before, by which servers tell which of its
   *     registrations is the latest
   * @param signature covers a {@link NameClaim}
   * @param held the virtual address that it has had so far
   */
  record Register(
      NodeName name, long incarnation, long attempt, Bytes signature, Optional<Inet4Address> held)
      implements BootstrapMessage {
    /** Makes one for a node that has no virtual address yet. */
    public Register(NodeName name, long incarnation, long attempt, Bytes signature) {
      this(name, incarnation, attempt, signature, Optional.empty());
    }

    /** Returns a copy that asks to keep that address, if there is one. */
    public Register holding(Optional<Inet4Address> address) {
      return new Register(name, incarnation, attempt, signature, address);
    }
  }

  /**
   * Precedes a request. A node presents the same secret on all its connections to one server, so
   * that renewing its registration renews its relayed links too.
   */
  record Identify(Bytes secret) implements BootstrapMessage {
    /** Checks the size. */
    public Identify {
      checkLimit("a node's secret", secret.array().length, TOKEN_BYTES);
    }
  }

  /** Asks for the server's revocation lists. Each comes as {@link Revoked}, and the link ends. */
  record ListRevocations() implements BootstrapMessage {}

  /** The node is registered. {@code observed} is its address as the rendezvous sees it. */
  record Registered(InetSocketAddress observed, Instant serverTime, Inet4Address virtualAddress)
      implements BootstrapMessage {}

  /** The rendezvous turns a client away, or drops a node, and then closes the link. */
  record Refused(String reason) implements BootstrapMessage {}

  /** Asks the rendezvous to forward bytes to another node. */
  record Route(NodeName to, byte[] payload) implements BootstrapMessage {
    /** Checks the size. */
    public Route {
      checkLimit("a routed message", payload.length, MAX_PAYLOAD_BYTES);
    }
  }

  /** Bytes from another node, in the order in which it sent them. */
  record Routed(NodeName from, InetAddress fromAddress, byte[] payload)
      implements BootstrapMessage {}

  /**
   * A {@link Route} was dropped: its node is {@code absent}, or else a limit was met.
   *
   * @param departed the incarnation that last had the name, if its own end closed its connection
   */
  record Undeliverable(NodeName to, boolean absent, String reason, OptionalLong departed)
      implements BootstrapMessage {
    /** Makes one that knows of no departure. */
    public Undeliverable(NodeName to, boolean absent, String reason) {
      this(to, absent, reason, OptionalLong.empty());
    }
  }

  /** Asks for the nodes whose {@code NAME.SITE} matches a glob. */
  record ListNodes(long request, String pattern) implements BootstrapMessage {
    /** Checks the size. */
    public ListNodes {
      checkLimit("a pattern of nodes", pattern.length(), MAX_PATTERN_CHARS);
    }
  }

  /** Asks for the nodes of these names. The answer is a {@link NodeList}. */
  record FindNames(long request, List<NodeName> names) implements BootstrapMessage {
    /** More than share one host label. */
    private static final int MAX_NAMES = 64;

    /** Checks the size. */
    public FindNames {
      names = List.copyOf(names);
      checkLimit("a list of names", names.size(), MAX_NAMES);
    }
  }

  /** Asks for the node with that virtual address. The answer is a {@link NodeList}. */
  record FindAddress(long request, Inet4Address virtualAddress) implements BootstrapMessage {}

  /** Asks for a {@link NodeList} of a few nodes that a wrong name may have meant. */
  record FindSimilar(long request, NodeName name) implements BootstrapMessage {}

  /**
   * Asks for a {@link NodeList} of all nodes, and then for each {@link NodeChanged}. A further list
   * may come at any time, and replaces all before it. It ends any earlier request.
   */
  record WatchNodes(long request) implements BootstrapMessage {}

  /** Ends a {@link WatchNodes}. */
  record UnwatchNodes() implements BootstrapMessage {}

  /**
   * Tells a watching node who has a name now.
   *
   * @param departed as in {@link Undeliverable}
   */
  record NodeChanged(long request, NodeName name, Optional<Entry> holder, OptionalLong departed)
      implements BootstrapMessage {}

  /** A part of the answer to a request for nodes. */
  record NodeList(long request, List<Entry> entries, boolean last) implements BootstrapMessage {
    private static final int PAGE_BYTES = 60 * 1024;

    /** Copies the list. */
    public NodeList {
      entries = List.copyOf(entries);
    }

    /** Splits an answer into messages that each fit in a frame. There is at least one. */
    public static List<NodeList> pages(long request, List<Entry> all) {
      List<NodeList> pages = new ArrayList<>();
      int from = 0;
      int bytes = 0;
      for (int at = 0; at < all.size(); at++) {
        bytes += all.get(at).maxBytes();
        if (bytes > PAGE_BYTES) {
          pages.add(new NodeList(request, all.subList(from, at), false));
          from = at;
          bytes = all.get(at).maxBytes();
        }
      }
      pages.add(new NodeList(request, all.subList(from, all.size()), true));
      return pages;
    }
  }

  /** One node of a {@link NodeList}. {@code address} is where the rendezvous sees it. */
  record Entry(
      NodeName name,
      long incarnation,
      String address,
      Instant since,
      Inet4Address virtualAddress,
      String owner) {
    private static final int MAX_OWNER_CHARS = 4096;

    /** Shortens an owner that would not fit in a frame. */
    public Entry {
      owner = owner.substring(0, Math.min(owner.length(), MAX_OWNER_CHARS));
    }

    /** Returns a copy with that virtual address. */
    public Entry at(Inet4Address granted) {
      return new Entry(name, incarnation, address, since, granted, owner);
    }

    private int maxBytes() {
      return 200 + 3 * (address.length() + owner.length());
    }
  }

  /** Either end asks for a {@link Pong} at once. */
  record Ping() implements BootstrapMessage {}

  /** The answer to {@link Ping}. */
  record Pong() implements BootstrapMessage {}

  /**
   * Asks to be joined to the other link that shows the same token.
   *
   * @param towards given by one end: the node at whose rendezvous the two are to meet
   */
  record JoinRelay(byte[] token, Optional<NodeName> towards) implements BootstrapMessage {
    /** Checks the size. */
    public JoinRelay {
      if (token.length != TOKEN_BYTES) {
        throw new IllegalArgumentException(
            "a relay token has " + TOKEN_BYTES + " bytes, not " + token.length);
      }
    }
  }

  /** The last frame on a relayed link: all that follows comes from the other end. */
  record RelayJoined() implements BootstrapMessage {}

  /** Asks where this link comes from. The answer is {@link Observed}, and nothing follows it. */
  record Observe() implements BootstrapMessage {}

  /** The address and port at which the rendezvous sees the link, and its clock. */
  record Observed(InetSocketAddress address, Instant serverTime) implements BootstrapMessage {}

  /**
   * A revocation list, from either end. As a client's first message it is answered by {@link
   * Published}.
   */
  record Revoked(byte[] list) implements BootstrapMessage {}

  /**
   * The answer to a published revocation list.
   *
   * @param list the list of that authority that the rendezvous had before, or no bytes
   * @param problem why it would not have the new one after a restart, or empty
   */
  record Published(byte[] list, String problem) implements BootstrapMessage {}

  /** A registered node switches to a new ticket, and signs its claim again with it. */
  record Renew(Renewal renewal, Bytes claimSignature) implements BootstrapMessage {}

  /** The rendezvous asks for a {@link Report}, which a node need not give. */
  record Inquire() implements BootstrapMessage {}

  /**
   * The paths that a node uses. It is sent only as the answer to {@link Inquire}.
   *
   * @param omitted how many more there are
   */
  record Report(List<PeerPath> paths, int omitted) implements BootstrapMessage {
    /** The most paths in one. */
    public static final int MAX_PATHS = 32;

    /** The longest service or assembly in one. */
    public static final int MAX_TEXT_CHARS = 200;

    /** Checks the sizes. */
    public Report {
      paths = List.copyOf(paths);
      checkLimit("a list of paths", paths.size(), MAX_PATHS);
      for (PeerPath path : paths) {
        checkLimit("a service", path.service().orElse("").length(), MAX_TEXT_CHARS);
        checkLimit("an assembly", path.assembly().length(), MAX_TEXT_CHARS);
      }
    }

    /** Makes one of the first paths that fit. */
    public static Report of(List<PeerPath> all) {
      List<PeerPath> paths =
          all.stream()
              .filter(path -> path.assembly().length() <= MAX_TEXT_CHARS)
              .limit(MAX_PATHS)
              .toList();
      return new Report(paths, all.size() - paths.size());
    }
  }

  /** A message of a later version, which is ignored. */
  record Unknown(int type) implements BootstrapMessage {}

  private static void checkLimit(String what, int length, int limit) {
    if (length > limit) {
      throw new IllegalArgumentException(what + " is " + length + " long; the limit is " + limit);
    }
  }
}
