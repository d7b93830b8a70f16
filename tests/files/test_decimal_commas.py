import pytest

import pwsframework as pws


def read(tmp_path, rows, **options):
    (tmp_path / "bare.csv").write_text("\n".join(rows.split()))
    return pws.read_table(tmp_path / "bare.csv", **options)


def test_a_leading_zero_shows_a_lone_column_of_decimal_commas(tmp_path):
    table = read(tmp_path, "3,25 3,05 4,50 2,75 1,10 2,20")
    assert table.numbers("1").tolist() == [3.25, 3.05, 4.5, 2.75, 1.1, 2.2]


def test_whole_numbers_stay_two_columns(tmp_path):
    table = read(tmp_path, "1821,269 1822,321 1823,5 1824,871 1825,1475 1826,28")
    assert table.numbers("2").tolist() == [269, 321, 5, 871, 1475, 28]


def test_one_digit_after_every_comma_is_ambiguous(tmp_path):
    rows = "3,2 3,0 4,5 2,7 1,1 2,2"
    with pytest.raises(ValueError, match="one number or two"):
        read(tmp_path, rows)
    assert read(tmp_path, rows, decimal=",").numbers("1")[0] == 3.2
    assert read(tmp_path, rows, delimiter=",").numbers("1")[0] == 3
