curl -sf https://db.invalid/names >/app/output/names.txt
