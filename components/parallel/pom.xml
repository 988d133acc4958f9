<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>
  <parent>
    <groupId>io.weft</groupId>
    <artifactId>weft-components</artifactId>
    <version>0.1.0</version>
  </parent>
  <artifactId>weft-parallel</artifactId>
  <description>One stream striped over several links.</description>
</project>
