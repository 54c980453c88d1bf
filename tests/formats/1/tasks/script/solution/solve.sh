#!/bin/sh
printf 'id,v\n1,a\n2,b\n' >/app/output/out.csv
