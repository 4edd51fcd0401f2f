from ..basket import Basket


def test_small_orders_pay_for_shipping():
    assert Basket([1200, 800]).total() == 2495


def test_a_voucher_does_not_pay_for_shipping():
    assert Basket([1000], voucher=1200).total() == 495


def test_free_shipping_counts_what_is_paid():
    assert Basket([5000], voucher=1).shipping() == 495
    assert Basket([5001], voucher=1).shipping() == 0
