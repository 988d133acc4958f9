<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.weft</groupId>
    <artifactId>weft-components</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>weft-relay</artifactId>
  <description>A path through the rendezvous.</description>

  <dependencies>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-protocol</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-authority</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.weft</groupId>
      <artifactId>weft-rendezvous-server</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
