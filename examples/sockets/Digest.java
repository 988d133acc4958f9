import io.weft.sockets.WeftServerSocketFactory;
import io.weft.sockets.WeftSocketFactory;

/** With no argument, answers each caller with the SHA-256 of what it sent. With a host, calls. */
void main(String[] args) throws Exception {
  if (args.length == 0) {
    serve();
  } else {
    call(args[0]);
  }
}

void serve() throws Exception {
  try (ServerSocket server = new WeftServerSocketFactory().createServerSocket(4000)) {
    while (true) {
      Socket caller = server.accept();
      Thread.startVirtualThread(() -> answer(caller));
    }
  }
}

void answer(Socket caller) {
  try (caller) {
    IO.println("call from " + caller.getInetAddress().getHostName());
    MessageDigest digest = MessageDigest.getInstance("SHA-256");
    caller.getInputStream().transferTo(new DigestOutputStream(OutputStream.nullOutputStream(), digest));
    caller.getOutputStream().write((HexFormat.of().formatHex(digest.digest()) + "\n").getBytes());
  } catch (IOException | NoSuchAlgorithmException e) {
    System.err.println(e);
  }
}

void call(String host) throws IOException {
  try (Socket socket = new WeftSocketFactory().createSocket(host, 4000)) {
    System.in.transferTo(socket.getOutputStream());
    socket.shutdownOutput();
    socket.getInputStream().transferTo(System.out);
  }
}
