// crackme: {"success": "The flag is yours", "options": []}
// Checks that a customer can afford the flag, which takes a coupon and an order whose price wraps around.
#include <stdio.h>

enum { BUY_APPLES = 1, REDEEM_COUPON, BUY_FLAG };
enum { APPLE_PRICE = 900, FLAG_PRICE = 100000 };

int main(void) {
  long long balance = 1000;
  int wholesale = 0, choice, number;
  for (;;) {
    printf("Balance: %lld\n1) Apples\n2) Coupon\n3) Flag\n4) Quit\n> ", balance);
    if (scanf("%d", &choice) != 1) return 1;
    switch (choice) {
    case BUY_APPLES: {
      printf("How many? ");
      if (scanf("%d", &number) != 1 || number <= 0) return 1;
      int price = (int)((unsigned)number * APPLE_PRICE);
      if (number > 10 && !wholesale)
        puts("Ten at most");
      else if (price > balance)
        puts("Too expensive");
      else
        balance -= price;
      break;
    }
    case REDEEM_COUPON:
      printf("Coupon: ");
      if (scanf("%d", &number) != 1) return 1;
      wholesale = number > 9999 && number % 97 == 13 && number % 101 == 42;
      puts(wholesale ? "Wholesale enabled" : "Expired");
      break;
    case BUY_FLAG:
      if (balance >= FLAG_PRICE) {
        puts("The flag is yours");
        return 0;
      }
      puts("Come back richer");
      break;
    default: return 1;
    }
  }
}
