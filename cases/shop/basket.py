"""All amounts are in cents."""

FREE_SHIPPING_FROM = 5000
SHIPPING = 495


class Basket:
    def __init__(self, prices, voucher=0):
        self.prices = prices
        self.voucher = voucher

    def goods(self):
        return max(sum(self.prices) - self.voucher, 0)

    def shipping(self):
        return 0 if self.goods() >= FREE_SHIPPING_FROM else SHIPPING

    def total(self):
        return self.goods() + self.shipping()
