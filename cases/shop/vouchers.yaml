failuremap: regression
id: vouchers
title: A voucher lowers the cost of shipping
category: Shop
description: The fix has two parts. Each attempt takes one of them out, and leaves the other in.
tests:
  - cases/shop/tests/test_basket.py::test_a_voucher_does_not_pay_for_shipping
  - cases/shop/tests/test_basket.py::test_free_shipping_counts_what_is_paid
broken: |
  --- a/cases/shop/basket.py
  +++ b/cases/shop/basket.py
  @@ -12,5 +12,5 @@ class Basket:
       def goods(self):
  -        return max(sum(self.prices) - self.voucher, 0)
  +        return sum(self.prices) - self.voucher

       def shipping(self):
  -        return 0 if self.goods() >= FREE_SHIPPING_FROM else SHIPPING
  +        return 0 if sum(self.prices) >= FREE_SHIPPING_FROM else SHIPPING
fails_with: [AssertionError]
attempts:
  Basket.goods: |
    --- a/cases/shop/basket.py
    +++ b/cases/shop/basket.py
    @@ -12,2 +12,2 @@ class Basket:
         def goods(self):
    -        return max(sum(self.prices) - self.voucher, 0)
    +        return sum(self.prices) - self.voucher
  Basket.shipping: |
    --- a/cases/shop/basket.py
    +++ b/cases/shop/basket.py
    @@ -15,2 +15,2 @@ class Basket:
         def shipping(self):
    -        return 0 if self.goods() >= FREE_SHIPPING_FROM else SHIPPING
    +        return 0 if sum(self.prices) >= FREE_SHIPPING_FROM else SHIPPING
