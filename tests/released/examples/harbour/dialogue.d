instance AskForFood(Topic) {
  question = "Anything warm to eat?";
  condition = IsHungry;
  answer = SellStew;
};

instance AskForWork(Topic) {
  question = "Is there work to be had?";
  condition = IsFit;
  answer = OfferWork;
};

func int IsHungry() { return Sailor.health * 2 < Sailor.mostHealth && !Carries(Stew); };
func int IsFit() { return Sailor.health == Sailor.mostHealth; };

func void SellStew() {
  Sailor.coins -= Stew.price;
  Cook.coins += Stew.price;
  Give(Stew);
  Say(Cook, "Mind, it is hot.");
};

func void OfferWork() {
  var int asked; // A local keeps its value between calls.
  asked += 1;
  if asked == 1 {
    Say(Cook, "The nets want mending. Have this for the way.");
    Give(Herring);
  } else {
    Say(Cook, "The nets, I said.");
  };
};
