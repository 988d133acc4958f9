package io.weft.bench;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.concurrent.Callable;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.stream.DoubleStream;

/**
 * An echo server or its client, on plain sockets. {@code serve HOST PORT} serves on one thread.
 * With no arguments it reads lines of {@code WORK HOST PORT AMOUNT}, and answers each with a
 * figure.
 */
final class EchoWorker {
  /** The median µs of a round trip on one connection, over AMOUNT ms. */
  static final String ROUND_TRIP = "round-trip";

  /** The median µs from a connect to its first echo, over AMOUNT ms. Closing is not timed. */
  static final String CONNECT = "connect";

  /** The same for the connect alone. */
  static final String OPEN = "open";

  /** Connects on many threads for AMOUNT ms, which warms up a path sooner. */
  static final String WARM_UP = "warm-up";

  /** Holds AMOUNT connections, each echoing once, and gives the mean µs of the new ones. */
  static final String HOLD = "hold";

  private static final int MESSAGE_BYTES = 64;
  private static final int WARM_UP_THREADS = 16;
  private static final int BACKLOG = 4096;

  private final ByteBuffer message = ByteBuffer.allocateDirect(MESSAGE_BYTES);
  private final List<SocketChannel> held = new ArrayList<>();
  private long serial;

  private EchoWorker() {}

  public static void main(String[] args) throws IOException {
    EchoWorker worker = new EchoWorker();
    if (args.length > 0) {
      worker.serve(address(args));
    }
    var input = new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line; (line = input.readLine()) != null; ) {
      String[] words = line.split(" ", -1);
      System.out.println(worker.measure(words[0], address(words), Integer.parseInt(words[3])));
    }
  }

  private static InetSocketAddress address(String[] words) {
    return new InetSocketAddress(words[1], Integer.parseInt(words[2]));
  }

  private void serve(InetSocketAddress address) throws IOException {
    try (Selector selector = Selector.open();
        ServerSocketChannel server = ServerSocketChannel.open().bind(address, BACKLOG)) {
      server.configureBlocking(false).register(selector, SelectionKey.OP_ACCEPT);
      while (server.isOpen()) {
        selector.select();
        for (SelectionKey key : selector.selectedKeys()) {
          if (key.channel() instanceof SocketChannel client) {
            answer(client);
          } else {
            SocketChannel client = server.accept();
            client.setOption(StandardSocketOptions.TCP_NODELAY, true);
            client.configureBlocking(false).register(selector, SelectionKey.OP_READ);
          }
        }
        selector.selectedKeys().clear();
      }
    }
  }

  private void answer(SocketChannel client) throws IOException {
    try {
      if (client.read(message.clear()) >= 0) {
        client.write(message.flip());
        return;
      }
    } catch (IOException reset) {
      // Its client reports the failure.
    }
    client.close();
  }

  private double measure(String work, InetSocketAddress address, int amount) throws IOException {
    return switch (work) {
      case ROUND_TRIP -> roundTrips(address, amount * 1_000_000L);
      case CONNECT, OPEN -> connects(address, amount * 1_000_000L, work.equals(CONNECT));
      case WARM_UP -> warmUp(address, amount * 1_000_000L);
      case HOLD -> hold(address, amount);
      default -> throw new IllegalArgumentException("no work is called " + work);
    };
  }

  private double roundTrips(InetSocketAddress address, long nanos) throws IOException {
    DoubleStream.Builder micros = DoubleStream.builder();
    try (SocketChannel channel = connect(address)) {
      for (long first = System.nanoTime(), start = first; start - first < nanos; ) {
        echo(channel);
        long end = System.nanoTime();
        micros.add((end - start) / 1e3);
        start = end;
      }
    }
    return Samples.median(micros.build().toArray());
  }

  private double connects(InetSocketAddress address, long nanos, boolean withEcho)
      throws IOException {
    DoubleStream.Builder micros = DoubleStream.builder();
    long first = System.nanoTime();
    do {
      long start = System.nanoTime();
      try (SocketChannel _ = withEcho ? connect(address) : SocketChannel.open(address)) {
        micros.add((System.nanoTime() - start) / 1e3);
      }
    } while (System.nanoTime() - first < nanos);
    return Samples.median(micros.build().toArray());
  }

  private static double warmUp(InetSocketAddress address, long nanos) throws IOException {
    Callable<Double> client = () -> new EchoWorker().connects(address, nanos, true);
    try (ExecutorService threads = Executors.newCachedThreadPool()) {
      double micros = 0;
      for (Future<Double> one : threads.invokeAll(Collections.nCopies(WARM_UP_THREADS, client))) {
        micros += one.get() / WARM_UP_THREADS;
      }
      return micros;
    } catch (InterruptedException | ExecutionException e) {
      throw new IOException(e);
    }
  }

  private double hold(InetSocketAddress address, int count) throws IOException {
    int added = count - held.size();
    long start = System.nanoTime();
    while (held.size() < count) {
      held.add(connect(address));
    }
    double micros = (System.nanoTime() - start) / 1e3 / added;
    for (SocketChannel channel : held) {
      echo(channel);
    }
    return micros;
  }

  /** Returns a connection that has echoed once. */
  private SocketChannel connect(InetSocketAddress address) throws IOException {
    SocketChannel channel = SocketChannel.open(address);
    channel.setOption(StandardSocketOptions.TCP_NODELAY, true);
    echo(channel);
    return channel;
  }

  private void echo(SocketChannel channel) throws IOException {
    channel.write(message.clear().putLong(0, ++serial));
    message.clear().putLong(0, 0);
    while (message.hasRemaining()) {
      if (channel.read(message) < 0) {
        throw new IOException("the connection ended before the echo");
      }
    }
    if (message.getLong(0) != serial) {
      throw new IOException("the echo differs from the message");
    }
  }
}
