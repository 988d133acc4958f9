<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.weft</groupId>
    <artifactId>weft-components</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>weft-lz4</artifactId>
  <description>LZ4 compression.</description>

  <dependencies>
    <dependency>
      <groupId>at.yawk.lz4</groupId>
      <artifactId>lz4-java</artifactId>
      <version>1.14.1</version>
    </dependency>
  </dependencies>
</project>
