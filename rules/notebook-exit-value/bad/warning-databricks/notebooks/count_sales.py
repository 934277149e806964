# Databricks notebook source
print(spark.table("sales").count())
