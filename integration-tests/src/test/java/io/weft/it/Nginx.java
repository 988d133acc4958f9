package io.weft.it;

import io.weft.lab.LabHost;
import io.weft.lab.LabProcess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;

/** A real web server on a host of the lab, which only that host can reach. */
public final class Nginx {
  private Nginx() {}

  /** Serves one file on a loopback port, until the lab is closed. */
  public static LabProcess serve(LabHost host, int port, String file, String content)
      throws IOException {
    Path folder = Files.createTempDirectory(host.home(), "www");
    Files.writeString(folder.resolve(file), content);
    String configuration =
        """
      daemon off;
      master_process off;
      pid nginx.pid;
      events {}
      http {
        access_log off;
        client_body_temp_path tmp;
        proxy_temp_path tmp;
        fastcgi_temp_path tmp;
        uwsgi_temp_path tmp;
        scgi_temp_path tmp;
        server { listen 127.0.0.1:%s; root .; }
      }
      """
            .formatted(port);
    Files.writeString(folder.resolve("nginx.conf"), configuration);
    LabProcess nginx = host.start("nginx", "-e", "stderr", "-p", folder + "/", "-c", "nginx.conf");
    host.awaitListening(port);
    return nginx;
  }
}
