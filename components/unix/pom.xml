<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.weft</groupId>
    <artifactId>weft-components</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>weft-unix</artifactId>
  <description>Abstract Unix sockets.</description>

  <dependencies>
    <dependency>
      <groupId>com.github.jnr</groupId>
      <artifactId>jnr-unixsocket</artifactId>
      <version>0.39.9</version>
      <!-- The bundle holds it: see bnd.bnd. -->
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
