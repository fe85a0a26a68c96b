cmake_minimum_required(VERSION 3.18)
project(tilelab VERSION 0.1.0 LANGUAGES C)
