<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.weft</groupId>
    <artifactId>weft-parent</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>weft-rendezvous-server</artifactId>
  <description>Registers nodes, routes their bootstrap messages and relays links.</description>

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
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <!-- These tests mostly wait for timeouts, and the rest of the build waits for them. -->
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <forkCount>3</forkCount>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
