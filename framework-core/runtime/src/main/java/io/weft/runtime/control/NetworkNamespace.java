package io.weft.runtime.control;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.weft.runtime.local.LocalNode;
import io.weft.runtime.signal.SessionKeys;
import java.io.IOException;
import java.net.NetworkInterface;
import java.net.SocketException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Collections;
import java.util.HexFormat;
import java.util.Set;
import java.util.TreeSet;

/** Lets two processes find out whether they share a kernel and a network namespace. */
final class NetworkNamespace {
  private static final byte[] IDENTITY = identify().getBytes(UTF_8);

  private NetworkNamespace() {}

  /** Reads the identity as a node joins. A later shortage of descriptors would give a wrong one. */
  static void load() {}

  /**
   * Returns a MAC that only a process in this namespace can compute. It covers the sender's key, so
   * a remote peer cannot replay ours.
   */
  static byte[] mark(byte[] senderKey) {
    return SessionKeys.hmac(IDENTITY).doFinal(senderKey);
  }

  private static String identify() {
    try {
      return Files.readString(Path.of("/proc/sys/kernel/random/boot_id"))
          + Files.readSymbolicLink(Path.of("/proc/self/ns/net"));
    } catch (IOException notLinux) {
      return "hardware " + hardwareAddresses();
    }
  }

  private static Set<String> hardwareAddresses() {
    Set<String> addresses = new TreeSet<>();
    try {
      for (NetworkInterface nic : Collections.list(NetworkInterface.getNetworkInterfaces())) {
        byte[] address = nic.getHardwareAddress();
        if (address != null) {
          addresses.add(HexFormat.of().formatHex(address));
        }
      }
    } catch (SocketException e) {
      addresses.add("unknown " + LocalNode.RANDOM.nextLong());
    }
    return addresses;
  }
}
