<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.weft</groupId>
    <artifactId>weft-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>weft-components</artifactId>
  <description>One folder is one bundle is one layer.</description>
  <packaging>pom</packaging>

  <modules>
    <module>shm</module>
    <module>unix</module>
    <module>rdma</module>
    <module>ucx</module>
    <module>ofi</module>
    <module>tcp</module>
    <module>reverse</module>
    <module>splice</module>
    <module>tls</module>
    <module>lz4</module>
    <module>zstd</module>
    <module>deflate</module>
    <module>mux</module>
    <module>resume</module>
    <module>parallel</module>
    <module>socks</module>
    <module>http-proxy</module>
    <module>relay</module>
    <module>ssh</module>
  </modules>

  <properties>
    <!-- Most components have no public class, and Javadoc fails if it finds nothing to document. -->
    <weft.javadoc.show>package</weft.javadoc.show>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-support</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.osgi</groupId>
      <artifactId>osgi.core</artifactId>
      <version>8.0.0</version>
      <scope>provided</scope>
    </dependency>
  </dependencies>
</project>
